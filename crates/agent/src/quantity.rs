//! Sums of Kubernetes quantities, exact to a thousandth.

use std::fmt;

const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [(&str, i32); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    millis: u128,
    /// Whether it was written in powers of 1024, and so is shown in them.
    binary: bool,
}

impl Amount {
    /// Reads a quantity, rounding up to a thousandth. None if it is malformed, negative or absurdly large.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('+').unwrap_or(text);
        let (number, suffix) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let power_of_1024 =
            (1..).zip(BINARY_SUFFIXES).find(|(_, binary)| *binary == suffix).map(|(power, _)| power);
        let exponent = match DECIMAL_SUFFIXES.iter().find(|(decimal, _)| *decimal == suffix) {
            Some((_, exponent)) => *exponent,
            None if power_of_1024.is_some() => 0,
            None => suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
        };
        let exponent = exponent.checked_add(3)?.checked_sub(fraction.len().try_into().ok()?)?;
        let (scaled, scale) = (
            digits.checked_mul(1024_u128.pow(power_of_1024.unwrap_or(0)))?,
            10_u128.checked_pow(exponent.unsigned_abs())?,
        );
        let millis = if exponent < 0 { scaled.div_ceil(scale) } else { scaled.checked_mul(scale)? };
        Some(Self { millis, binary: power_of_1024.is_some() })
    }

    pub fn millis(self) -> u128 {
        self.millis
    }

    /// What is left after `millis` thousandths, at least nothing.
    pub fn less(self, millis: u128) -> Self {
        Self { millis: self.millis.saturating_sub(millis), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { millis: self.millis.saturating_add(other.millis), binary: self.binary || other.binary }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.millis.is_multiple_of(1000) {
            return write!(f, "{}m", self.millis);
        }
        let (mut count, mut suffix) = (self.millis / 1000, "");
        for larger in BINARY_SUFFIXES {
            if self.binary && count > 0 && count.is_multiple_of(1024) {
                (count, suffix) = (count / 1024, larger);
            }
        }
        write!(f, "{count}{suffix}")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn sum(texts: &[&str]) -> String {
        texts
            .iter()
            .map(|text| Amount::parse(text).unwrap())
            .fold(Amount::default(), Amount::plus)
            .to_string()
    }

    #[test]
    fn units_can_be_mixed() {
        assert_eq!(sum(&["3500m", "0.5"]), "4");
        assert_eq!(sum(&["2", "100m"]), "2100m");
        assert_eq!(sum(&["1.5Gi", "512Mi"]), "2Gi");
        assert_eq!(sum(&["1e3", "1k", "1n"]), "2000001m");
    }

    #[test]
    fn nonsense_is_not_a_number() {
        assert!(
            ["", ".", "-1", "1Zi", "1.2.3", "1e999", "Mi"]
                .into_iter()
                .all(|text| Amount::parse(text).is_none())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_shown_reads_back_the_same(text in "[0-9]{0,30}\\.?[0-9]{0,12}(|m|k|E|Ki|Ei|e-?[0-9]{1,11})") {
            if let Some(amount) = Amount::parse(&text) {
                prop_assert_eq!(Amount::parse(&amount.to_string()).map(|read| read.millis), Some(amount.millis));
            }
        }
    }
}
