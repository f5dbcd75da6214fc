//! Units of measure.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    pub amount: f64,
    pub unit: usize,
}
