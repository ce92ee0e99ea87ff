//! The names of attributes, typed or plain.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// Starts the names that the layers keep for themselves. An application's name that starts with it
/// is stored with one more, so the two never meet.
const RESERVED: char = '\0';

/// An attribute's name together with its type, so that no handler can get either wrong.
///
/// ```
/// use sesspack_store::web::{Key, Session};
///
/// const CART: Key<Vec<String>> = Key::new("cart");
///
/// fn items(session: &Session) -> sesspack_store::Result<usize> {
///     Ok(session.get(CART)?.unwrap_or_default().len())
/// }
/// ```
pub struct Key<T> {
    name: &'static str,
    value: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// The attribute with this name, which holds a `T`.
    pub const fn new(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }
}

/// A [`Key`], or a plain string.
pub trait Name {
    /// The attribute's name.
    fn name(&self) -> &str;
}

/// A name under which a `T` may be kept: a [`Key<T>`], or any plain string.
#[diagnostic::on_unimplemented(message = "`{Self}` does not name an attribute of the type `{T}`")]
pub trait NameOf<T: ?Sized>: Name {}

impl<T> Name for Key<T> {
    fn name(&self) -> &str {
        self.name
    }
}

impl<T> NameOf<T> for Key<T> {}

macro_rules! plain_names {
    ($($text:ty),*) => {$(
        impl Name for $text {
            fn name(&self) -> &str {
                self
            }
        }

        impl<T: ?Sized> NameOf<T> for $text {}
    )*};
}

plain_names!(&str, &String, String);

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Key").field(&self.name).finish()
    }
}

/// The name under which an application's attribute is stored.
pub(crate) fn stored_name(name: &str) -> Cow<'_, str> {
    if name.starts_with(RESERVED) { format!("{RESERVED}{name}").into() } else { name.into() }
}

/// The inverse of [`stored_name`]. `None` for a layer's own attribute.
pub(crate) fn application_name(stored: Cow<'_, str>) -> Option<Cow<'_, str>> {
    match stored.strip_prefix(RESERVED) {
        None => Some(stored),
        Some(rest) => rest.starts_with(RESERVED).then(|| rest.to_owned().into()),
    }
}
