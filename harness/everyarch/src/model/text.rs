//! Words for messages and for shells.

/// `word` as one word of a POSIX shell.
pub(crate) fn quote(word: impl AsRef<str>) -> String {
    let word = word.as_ref();
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,:=+@".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// `words` as a command of a POSIX shell.
pub(crate) fn quote_all(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// "did you mean `a` or `b`? ", or nothing when no name is near `wrong`.
pub(crate) fn suggest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let wrong = wrong.to_lowercase();
    let distance = |name: &str| strsim::damerau_levenshtein(&wrong, &name.to_lowercase());
    let mut near: Vec<_> = names.into_iter().map(|name| (distance(name), name)).collect();
    near.sort_unstable();
    near.dedup();
    let least = near.first().map_or(0, |&(distance, _)| distance);
    near.retain(|&(distance, _)| distance == least && distance <= wrong.len().div_ceil(2));
    let names: Vec<_> = near.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    if names.is_empty() { String::new() } else { format!("did you mean {}? ", names.join(" or ")) }
}

/// A page size as users write it: "16k".
pub(crate) fn page_size(bytes: u64) -> String {
    format!("{}k", bytes / 1024)
}

/// "1 test" or "2 tests".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Text drawn from characters that tend to break a format.
/// The sequences by which a program has a terminal colour its text, with those that `tput sgr0` and GCC send along.
pub(crate) fn colour_codes() -> &'static regex_lite::Regex {
    static CODES: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
        regex_lite::Regex::new(r"\x1b(?:\[[0-9;:]*m|\[0?K|\(B)").expect("the pattern is valid")
    });
    &CODES
}

pub(crate) fn without_colours(text: &str) -> std::borrow::Cow<'_, str> {
    if text.contains('\x1b') { colour_codes().replace_all(text, "") } else { text.into() }
}

/// Whether the whole of `text` fits `pattern`, in which `*` stands for any text and `?` for one character.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    // Where to go on if the last star is to take one more character.
    let mut fallback = None;
    loop {
        let rest = text.clone();
        match (pattern.next(), text.next()) {
            (Some('*'), _) => (text, fallback) = (rest.clone(), Some((pattern.clone(), rest))),
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
            (None, None) => return true,
            _ => {
                let Some((after_star, from)) = &mut fallback else { return false };
                if from.next().is_none() {
                    return false;
                }
                (pattern, text) = (after_star.clone(), from.clone());
            }
        }
    }
}

#[cfg(test)]
pub(crate) fn awkward_text(rng: &mut fastrand::Rng) -> String {
    const PIECES: &[&str] = &[
        "a", "b::c", " ", "\t", "\n", "\r", "\"", "'", "\\", "@", " @ ", "=", " = ", "#", "$x", "`", ",", "<", "&",
        "ü", "\u{1b}", "\u{2028}", "---", "ok", "*",
    ];
    (0..rng.usize(0..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_what_its_regular_expression_does() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut word =
                |letters: &[char]| String::from_iter((0..rng.usize(..7)).map(|_| letters[rng.usize(..letters.len())]));
            let (pattern, text) = (word(&['a', 'ü', '*', '?']), word(&['a', 'ü', '*']));
            let regex = regex_lite::Regex::new(&format!("^{}$", pattern.replace('?', ".").replace('*', ".*"))).unwrap();
            assert_eq!(fits(&pattern, &text), regex.is_match(&text), "{pattern} {text}");
        }
    }

    #[test]
    fn quoted_words_reach_a_shell_unchanged() {
        let mut rng = fastrand::Rng::with_seed(1);
        let words: Vec<_> = (0..300).map(|_| awkward_text(&mut rng)).collect();
        let script = format!("printf '%s\\0' {}", quote_all(&words));
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().split_terminator('\0').collect::<Vec<_>>(), words);
    }

    #[test]
    fn only_near_names_are_suggested() {
        let names = ["vlen128", "vlen256", "rva23"];
        assert_eq!(suggest("VLEN265", names), "did you mean `vlen256`? ");
        assert_eq!(suggest("pentium", names), "");
    }
}
