//! Attribute maps, patches, the session record and the codec that carries their settings.

mod dictionaries;
mod edits;
mod golden;
mod limits;
mod model;
mod secrets;
mod support;
