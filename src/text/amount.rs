//! An amount as accounts write it: `£12.00`, `12,00 €`, `(12.00)` or `12.00-`.

const CURRENCIES: &[&str] = &["€", "£", "$", "¥", "₹", "EUR", "GBP", "USD", "CHF", "CAD"];

#[derive(Debug, PartialEq)]
pub struct Amount {
    /// With a minus first if it is negative, and its separators as they were.
    pub number: String,
    pub currency: Option<&'static str>,
    /// Brackets or a final minus make it negative.
    pub is_accounting: bool,
}

impl Amount {
    /// `None` if `text` has neither a currency nor an accountant's sign around its digits.
    pub fn split(text: &str) -> Option<Amount> {
        if !may_be_amount(text.as_bytes()) {
            return None;
        }
        let mut rest = text.trim();
        let mut currency = take_currency(&mut rest);
        let bracketed = rest.strip_prefix('(').and_then(|inside| inside.strip_suffix(')'));
        let negated = bracketed.or_else(|| rest.strip_suffix('-').filter(|digits| digits.contains(['.', ','])));
        let negative = negated.or_else(|| rest.strip_prefix('-'));
        rest = negative.unwrap_or(rest).trim();
        currency = currency.or_else(|| take_currency(&mut rest));
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit())
            && rest.ends_with(|last: char| last.is_ascii_digit());
        let sign = if negative.is_some() { "-" } else { "" };
        let amount = || Amount { number: [sign, rest].concat(), currency, is_accounting: negated.is_some() };
        (is_number && (currency.is_some() || negated.is_some())).then(amount)
    }

    /// The currency that `sign` spells, if it is a known one.
    pub fn currency(sign: &str) -> Result<&'static str, &'static [&'static str]> {
        CURRENCIES.iter().find(|known| **known == sign).copied().ok_or(CURRENCIES)
    }
}

/// Rules out most cells by their ends alone. No currency has a small letter, and none lies between digits.
fn may_be_amount(text: &[u8]) -> bool {
    !matches!(text, [b'a'..=b'z', ..] | [.., b'a'..=b'z'] | [b'0'..=b'9', .., b'0'..=b'9'])
}

fn take_currency(text: &mut &str) -> Option<&'static str> {
    let without = |sign: &&'static str| Some((*sign, text.strip_prefix(sign).or_else(|| text.strip_suffix(sign))?));
    let (currency, rest) = CURRENCIES.iter().find_map(without)?;
    *text = rest.trim();
    Some(currency)
}
