//! A tag's value, apart from how the device stores it.

use std::cmp::Ordering;

use super::Decimal;

/// A decoded value, after scaling.
#[derive(Clone, Debug)]
pub enum Value {
    Bool(bool),
    Int(i128),
    /// An integer times its scale, exactly: 235 × 0.1 is 23.5 and nothing near it.
    Scaled(Decimal),
    Float(f64),
    Text(String),
    /// In the order of addresses: the last index runs fastest.
    Array(Vec<Value>),
    /// The device says "not available". It is no number, and meets no condition but `is invalid`.
    Invalid,
}

impl Value {
    /// A whole number; a bool counts as 0 or 1.
    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Int(number) => Some(*number),
            _ => self.as_decimal()?.as_int(),
        }
    }

    /// Any number, for ranges and measurements.
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            Self::Int(number) => Some(*number as f64),
            _ => self.as_decimal().map(Decimal::to_float),
        }
    }

    /// The elements of an array, or else the value itself.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::Array(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether it, or any element of it, is [`Value::Invalid`].
    pub fn is_invalid(&self) -> bool {
        self.elements().iter().any(|element| matches!(element, Self::Invalid))
    }

    /// Any finite number, exactly.
    pub fn as_decimal(&self) -> Option<Decimal> {
        match self {
            Self::Bool(flag) => Some(i128::from(*flag).into()),
            Self::Int(number) => Some((*number).into()),
            Self::Scaled(number) => Some(*number),
            Self::Float(number) => Decimal::from_float(*number),
            Self::Text(_) | Self::Array(_) | Self::Invalid => None,
        }
    }

    /// The order of two numbers; `None` for NaN and for what is no number.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(right)),
            (Self::Float(_), _) | (_, Self::Float(_)) => self.as_float()?.partial_cmp(&other.as_float()?),
            _ => Some(self.as_decimal()?.cmp(&other.as_decimal()?)),
        }
    }
}

/// NaN equals NaN here: a dead sensor must not pass for one that changes, nor `is not NaN` always pass.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::Array(left), Self::Array(right)) => left == right,
            (Self::Invalid, Self::Invalid) => true,
            (Self::Float(left), Self::Float(right)) if left.is_nan() => right.is_nan(),
            _ => self.compare(other) == Some(Ordering::Equal),
        }
    }
}
