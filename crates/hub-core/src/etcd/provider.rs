//! The kinds of store.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Local,
    S3,
    Abs,
    Gcs,
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "Local" | "local" => Ok(Self::Local),
            "S3" | "s3" | "aws" | "stackit" => Ok(Self::S3),
            "ABS" | "abs" | "azure" => Ok(Self::Abs),
            "GCS" | "gcs" | "gcp" => Ok(Self::Gcs),
            _ => Err(format!("the provider {name:?} is not supported; there are S3, ABS, GCS and Local")),
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Local => "Local",
            Self::S3 => "S3",
            Self::Abs => "ABS",
            Self::Gcs => "GCS",
        })
    }
}

impl Provider {
    /// The variable that says where its credentials are.
    pub fn credentials_variable(self) -> Option<&'static str> {
        match self {
            Self::Local => None,
            Self::S3 => Some("AWS_APPLICATION_CREDENTIALS"),
            Self::Abs => Some("AZURE_APPLICATION_CREDENTIALS"),
            Self::Gcs => Some("GOOGLE_APPLICATION_CREDENTIALS"),
        }
    }
}
