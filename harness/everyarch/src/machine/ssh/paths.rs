//! Where the host's paths are on a board.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use camino::Utf8PathBuf;

pub(super) struct Paths {
    /// The folders that have copies. None lies in another.
    pub(super) shares: Vec<Utf8PathBuf>,
    /// What stands before their paths, on a board that cannot show them at their own.
    pub(super) moved: Option<Utf8PathBuf>,
}

impl Paths {
    /// Rewrites each path into a share that is all of `text`, or a part of it after `=` or between `:`.
    pub(super) fn translate(&self, text: impl AsRef<OsStr>) -> OsString {
        let (text, mut moved) = (text.as_ref().as_bytes(), Vec::new());
        for at in 0..text.len() {
            let names = |share: &Utf8PathBuf| {
                matches!(text[at..].strip_prefix(share.as_str().as_bytes()), Some([] | [b'/' | b':', ..]))
            };
            if matches!(text[..at], [] | [.., b'=' | b':']) && self.shares.iter().any(names) {
                moved.extend(self.moved.iter().flat_map(|start| start.as_str().bytes()));
            }
            moved.push(text[at]);
        }
        OsString::from_vec(moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_into_shares_are_moved() {
        let paths = Paths { shares: vec!["/a/b".into()], moved: Some("/run".into()) };
        assert_eq!(paths.translate("--log=/a/b/c:/a/bc:/x/a/b:/a/b"), "--log=/run/a/b/c:/a/bc:/x/a/b:/run/a/b");
        let mut rng = fastrand::Rng::with_seed(2);
        for text in (0..300).map(|_| crate::model::text::awkward_text(&mut rng)) {
            assert_eq!(paths.translate(&text), *text);
            assert_eq!(paths.translate(format!("/a/b/{text}")), *format!("/run/a/b/{text}"));
        }
    }
}
