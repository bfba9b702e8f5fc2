//! Kubernetes quantities, exact to a billionth.

use std::fmt;

const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [(&str, i32); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    nanos: i128,
    /// Whether it was written in powers of 1024, and so is shown in them.
    binary: bool,
}

impl Amount {
    /// Reads a quantity, rounding away from zero. None if it is malformed or absurdly large.
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, text) =
            text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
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
        let exponent = exponent.checked_add(9)?.checked_sub(fraction.len().try_into().ok()?)?;
        let (scaled, scale) = (
            digits.checked_mul(1024_u128.pow(power_of_1024.unwrap_or(0)))?,
            10_u128.checked_pow(exponent.unsigned_abs())?,
        );
        let nanos = if exponent < 0 { scaled.div_ceil(scale) } else { scaled.checked_mul(scale)? };
        Some(Self { nanos: sign * i128::try_from(nanos).ok()?, binary: power_of_1024.is_some() })
    }

    pub fn nanos(self) -> i128 {
        self.nanos
    }

    /// Rounded up, and at least 0.
    pub fn millis(self) -> u128 {
        self.nanos.max(0).unsigned_abs().div_ceil(1_000_000)
    }

    /// What is left after `millis` thousandths, at least nothing.
    pub fn less(self, millis: u128) -> Self {
        let taken = i128::try_from(millis).unwrap_or(i128::MAX).saturating_mul(1_000_000);
        Self { nanos: self.nanos.saturating_sub(taken).max(0), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos), binary: self.binary || other.binary }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut count, mut suffix) = (self.nanos, "n");
        for larger in ["u", "m", ""] {
            if count % 1000 != 0 {
                return write!(f, "{count}{suffix}");
            }
            (count, suffix) = (count / 1000, larger);
        }
        for larger in BINARY_SUFFIXES {
            if self.binary && count != 0 && count % 1024 == 0 {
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
        assert_eq!(sum(&["1e3", "1k", "1n"]), "2000000000001n");
        assert_eq!(sum(&["-1", "250u"]), "-999750u");
    }

    #[test]
    fn nonsense_is_not_a_number() {
        assert!(
            ["", ".", "--1", "1Zi", "1.2.3", "1e999", "Mi"]
                .into_iter()
                .all(|text| Amount::parse(text).is_none())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_shown_reads_back_the_same(text in "-?[0-9]{0,30}\\.?[0-9]{0,12}(|m|k|E|Ki|Ei|e-?[0-9]{1,11})") {
            if let Some(amount) = Amount::parse(&text) {
                prop_assert_eq!(Amount::parse(&amount.to_string()).map(|read| read.nanos), Some(amount.nanos));
            }
        }
    }
}
