//! The fields of a query or a form, and links that keep them.

use std::collections::BTreeMap;
use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use hub_core::Key;
use hub_core::records::Labels;

/// An empty field counts as one that is not there.
#[derive(Clone, Default)]
pub struct Params(BTreeMap<String, String>);

impl Params {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().filter(|(_, value)| !value.is_empty()).collect())
    }

    /// Those that name a placement, or whatever else has a twin in namespaces.
    pub fn naming(key: &Key) -> Self {
        Self::default()
            .with("name", &key.name)
            .with("namespace", key.namespace.as_deref().unwrap_or_default())
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn key(&self) -> Key {
        Key::within(self.get("namespace"), self.get("name"))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut fields = self.0.clone();
        fields.remove(name);
        fields.extend((!value.is_empty()).then(|| (name.to_owned(), value.to_owned())));
        Self(fields)
    }

    pub fn link(&self, path: &str) -> String {
        match form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish() {
            query if query.is_empty() => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }

    /// Whether each word of the search is a part of the name, or of a label's value, or is a whole label as `key=value`.
    pub fn finds(&self, name: &str, labels: &Labels) -> bool {
        self.get("q").split_whitespace().all(|word| match word.split_once('=') {
            Some((key, value)) => labels.get(key).is_some_and(|own| own == value),
            None => {
                let word = word.to_lowercase();
                name.contains(&word) || labels.values().any(|value| value.to_lowercase().contains(&word))
            }
        })
    }

    /// Whether the filter by state lets this one through.
    pub fn admits(&self, state: &str) -> bool {
        ["", state].contains(&self.get("state"))
    }
}

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::parse(parts.uri.query().unwrap_or_default().as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_keeps_any_text_as_one_field() {
        let link = Params::parse(b"group=a/b&page=").with("q", "x&state=<y> #z").link("/");
        assert_eq!(link, "/?group=a%2Fb&q=x%26state%3D%3Cy%3E+%23z");
        assert_eq!(Params::parse(&link.as_bytes()[2..]).get("q"), "x&state=<y> #z");
    }

    #[test]
    fn every_word_of_a_search_has_to_match() {
        let labels = [("env".to_owned(), "Prod".to_owned())].into();
        let finds = |search| Params::default().with("q", search).finds("eu-1", &labels);
        assert_eq!(["", "EU pro", "env=Prod -1"].map(finds), [true; 3]);
        assert_eq!(["eu us", "env=Pro", "env"].map(finds), [false; 3]);
    }
}
