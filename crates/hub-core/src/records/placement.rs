use serde::de::IgnoredAny;

use crate::api::placement::PlacementSpec;
use crate::{Object, Record, Refusal};

/// A placement without its status, which is large and changes often.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub spec: PlacementSpec,
}

impl Record for Placement {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self { spec: object.spec_and_status::<_, IgnoredAny>()?.0 })
    }
}
