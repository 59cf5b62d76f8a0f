//! From Python's syntax to Rust's, where the same characters often mean something else.

use std::fmt::Write;

use super::flags::{ASCII, DOTALL, IGNORECASE, MULTILINE, UNICODE, VERBOSE};

pub struct Translation {
    pub text: String,
    /// It uses something that no finite automaton can do.
    pub backtracks: bool,
}

struct Translator<'a> {
    rest: &'a str,
    flags: u32,
    /// The flags outside each open group.
    outer: Vec<u32>,
    out: Translation,
}

enum Escaped {
    Letter(char),
    Class(String),
}

pub fn translate(source: &str, flags: u32, final_newline: bool) -> Result<Translation, String> {
    let out = Translation { text: String::new(), backtracks: false };
    let mut translator = Translator { rest: source, flags, outer: Vec::new(), out };
    if flags & IGNORECASE != 0 {
        translator.emit("(?i)");
    }
    while let Some(letter) = translator.next() {
        translator.item(letter, final_newline)?;
    }
    if translator.outer.is_empty() { Ok(translator.out) } else { Err("a `(` is never closed".into()) }
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn emit(&mut self, text: &str) {
        self.out.text.push_str(text);
    }

    fn emit_backtracking(&mut self, text: &str) {
        self.out.backtracks = true;
        self.emit(text);
    }

    fn literal(&mut self, letter: char) {
        if letter.is_ascii_alphanumeric() || !letter.is_ascii() {
            self.out.text.push(letter);
        } else {
            let _ = write!(self.out.text, r"\x{:02x}", letter as u32);
        }
    }

    fn item(&mut self, letter: char, final_newline: bool) -> Result<(), String> {
        let has = |flag| self.flags & flag != 0;
        match letter {
            '#' if has(VERBOSE) => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
            _ if has(VERBOSE) && letter.is_ascii_whitespace() => {}
            '.' if has(DOTALL) => self.emit("(?s:.)"),
            '^' if has(MULTILINE) => self.emit("(?m:^)"),
            '$' if has(MULTILINE) => self.emit("(?m:$)"),
            '$' if final_newline => self.emit_backtracking(r"(?=\n?\z)"),
            '.' | '^' | '$' | '|' => self.out.text.push(letter),
            '*' | '+' | '?' => self.repetition(&letter.to_string()),
            '{' => self.braces(),
            '[' => self.class()?,
            '(' => self.group()?,
            ')' => {
                self.flags = self.outer.pop().ok_or("a `)` closes nothing")?;
                self.emit(")");
            }
            '\\' => self.escape()?,
            _ => self.literal(letter),
        }
        Ok(())
    }

    fn repetition(&mut self, operator: &str) {
        self.emit(operator);
        if self.eat("+") {
            self.emit_backtracking("+");
        } else if self.eat("?") {
            self.emit("?");
        }
    }

    /// A brace that starts no count stands for itself.
    fn braces(&mut self) {
        let is_count = |count: &str| {
            !count.is_empty() && count.splitn(2, ',').all(|bound| bound.bytes().all(|byte| byte.is_ascii_digit()))
        };
        match self.rest.split_once('}').filter(|(count, _)| is_count(count)) {
            Some((count, rest)) => {
                self.rest = rest;
                self.repetition(&format!("{{{}{count}}}", if count.starts_with(',') { "0" } else { "" }));
            }
            None => self.literal('{'),
        }
    }

    fn group(&mut self) -> Result<(), String> {
        let start = self.rest;
        let opening = |rest: &str| format!("({}", &start[..start.len() - rest.len()]);
        let after = |end: char| start.split_once(end).map(|(_, rest)| rest).ok_or("a `(` is never closed");
        if self.eat("?#") {
            self.rest = after(')')?;
            return Ok(());
        } else if self.eat("?P=") {
            self.rest = after(')')?;
            self.emit_backtracking(&opening(self.rest));
            return Ok(());
        }
        self.outer.push(self.flags);
        if ["?=", "?!", "?<=", "?<!", "?>"].iter().any(|kind| self.eat(kind)) {
            self.emit_backtracking(&opening(self.rest));
        } else if self.eat("?(") {
            self.rest = after(')')?;
            self.emit_backtracking(&opening(self.rest));
        } else if self.eat("?P<") || self.eat("?<") {
            self.rest = after('>')?;
            self.emit(&opening(self.rest));
        } else if self.eat("?") {
            self.inline_flags()?;
        } else {
            self.emit("(");
        }
        Ok(())
    }

    /// Only case is left to the engine: the other flags change what we write.
    fn inline_flags(&mut self) -> Result<(), String> {
        let (before, mut removing) = (self.flags, false);
        loop {
            let flag = match self.next() {
                Some('i') => IGNORECASE,
                Some('m') => MULTILINE,
                Some('s') => DOTALL,
                Some('x') => VERBOSE,
                Some('a') => ASCII,
                Some('u') => UNICODE,
                Some('-') => {
                    removing = true;
                    0
                }
                Some(end @ (':' | ')')) => {
                    let case = if self.flags & IGNORECASE != 0 { "i" } else { "-i" };
                    let changed = (before ^ self.flags) & IGNORECASE != 0;
                    if end == ')' {
                        self.outer.pop();
                    }
                    if changed || end == ':' {
                        self.emit(&format!("(?{}{end}", if changed { case } else { "" }));
                    }
                    return Ok(());
                }
                _ => return Err("unknown kind of group after `(?`".into()),
            };
            self.flags = if removing { self.flags & !flag } else { self.flags | flag };
        }
    }

    fn escape(&mut self) -> Result<(), String> {
        let digits = self.rest.bytes().take(2).take_while(u8::is_ascii_digit).count();
        if self.eat("A") {
            self.emit(r"\A");
        } else if self.eat("Z") || self.eat("z") {
            self.emit(r"\z");
        } else if self.flags & ASCII != 0 && self.eat("b") {
            self.emit_backtracking("(?:(?<![0-9A-Za-z_])(?=[0-9A-Za-z_])|(?<=[0-9A-Za-z_])(?![0-9A-Za-z_]))");
        } else if self.eat("b") {
            self.emit(r"\b");
        } else if self.eat("B") {
            self.emit(r"\B");
        } else if digits > 0 && octal(self.rest, false).is_none() {
            let (group, rest) = self.rest.split_at(digits);
            self.rest = rest;
            self.emit_backtracking(&format!(r"(?:\{group})"));
        } else {
            match self.escaped()? {
                Escaped::Letter(letter) => self.literal(letter),
                Escaped::Class(class) => self.emit(&class),
            }
        }
        Ok(())
    }

    /// The escapes that mean the same inside and outside brackets.
    fn escaped(&mut self) -> Result<Escaped, String> {
        if let Some((letter, length)) = octal(self.rest, true) {
            self.rest = &self.rest[length..];
            return Ok(Escaped::Letter(letter));
        }
        let letter = self.next().ok_or("it ends with a backslash")?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let ascii = self.flags & ASCII != 0;
        Ok(match letter {
            'd' | 'D' if ascii => Escaped::Class(format!("[{negation}0-9]")),
            'w' | 'W' if ascii => Escaped::Class(format!("[{negation}0-9A-Za-z_]")),
            's' | 'S' if ascii => Escaped::Class(format!(r"[{negation}\x09-\x0d\x20]")),
            'd' | 'D' | 'w' | 'W' | 's' | 'S' => Escaped::Class(format!("\\{letter}")),
            // Not Python's, but Elasticsearch's patterns have them.
            'p' | 'P' if self.rest.starts_with('{') => {
                let (property, rest) = self.rest.split_once('}').ok_or("a `{` is never closed")?;
                self.rest = rest;
                Escaped::Class(format!("\\{letter}{property}}}"))
            }
            'x' => self.hexadecimal(2)?,
            'u' => self.hexadecimal(4)?,
            'U' => self.hexadecimal(8)?,
            _ if !letter.is_ascii_alphanumeric() => Escaped::Letter(letter),
            _ => Escaped::Letter(control_character(letter).ok_or_else(|| format!("unknown escape `\\{letter}`"))?),
        })
    }

    fn hexadecimal(&mut self, length: usize) -> Result<Escaped, String> {
        let code = self.rest.get(..length).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let letter =
            code.and_then(char::from_u32).ok_or_else(|| format!("an escape needs {length} hexadecimal digits"))?;
        self.rest = &self.rest[length..];
        Ok(Escaped::Letter(letter))
    }

    fn class(&mut self) -> Result<(), String> {
        let negated = self.eat("^");
        self.emit(if negated { "[^" } else { "[" });
        loop {
            match self.class_member()? {
                Escaped::Class(class) => self.emit(&class),
                Escaped::Letter(low) => {
                    self.literal(low);
                    if !self.rest.starts_with("-]") && self.eat("-") {
                        let Escaped::Letter(high) = self.class_member()? else {
                            return Err("a range must end with one character".into());
                        };
                        self.emit("-");
                        self.literal(high);
                    }
                }
            }
            if self.eat("]") {
                self.emit("]");
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<Escaped, String> {
        match self.next().ok_or("a `[` is never closed")? {
            '\\' => self.escaped(),
            letter => Ok(Escaped::Letter(letter)),
        }
    }
}

/// The character that an octal escape starts `text` with, and the escape's length. Where a group's number
/// could be meant, it takes a leading zero or three digits.
pub fn octal(text: &str, never_a_group: bool) -> Option<(char, usize)> {
    let length = text.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
    let code = u8::from_str_radix(&text[..length], 8).ok()?;
    (never_a_group || length == 3 || text.starts_with('0')).then_some((char::from(code), length))
}

pub fn control_character(letter: char) -> Option<char> {
    "abtnvfr".find(letter).map(|at| char::from(7 + at as u8))
}
