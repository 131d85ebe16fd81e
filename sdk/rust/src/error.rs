use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// Says whose fault a failure is. `?` makes [`Error::broken`] of any other error.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Error {
    #[serde(skip)]
    pub(crate) status: i32,
    pub message: String,
    pub fix: String,
    setting: String,
}

impl Error {
    fn new(status: i32, message: impl Into<String>) -> Self {
        Error { status, message: message.into(), ..Default::default() }
    }

    /// A file that the user gave is wrong. Begin the message with "FILE:LINE: ".
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(1, message)
    }

    /// wfcore adds the matrix file and the line of `setting`.
    pub fn bad_setting(setting: &str, message: impl Into<String>) -> Self {
        Error { setting: setting.into(), ..Self::bad_input(message) }
    }

    /// The real system said no, so the episode fails.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(2, message)
    }

    /// The machinery is down, so the episode is an error and has no reward.
    pub fn broken(message: impl Into<String>) -> Self {
        Self::new(3, message)
    }

    /// The same as not having the method.
    pub fn unsupported() -> Self {
        Self::new(4, "not supported")
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Error { fix: fix.into(), ..self }
    }

    pub fn is_refusal(&self) -> bool {
        self.status == 2
    }
}

impl<Cause: std::error::Error> From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self::broken(cause.to_string())
    }
}
