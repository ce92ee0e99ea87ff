//! A session store that sends only what changed.
