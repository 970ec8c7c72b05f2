//! Validated numeric data, a sample to a row.

use std::borrow::Cow;

use nalgebra::DMatrix;

use crate::{Error, Result};

/// A matrix of finite numbers, borrowed or owned: row-major, column-major or sparse, `f32` or
/// `f64`. It is checked once, when it is made.
#[derive(Clone, Debug)]
pub struct Samples<'a> {
    nrows: usize,
    ncols: usize,
    values: Values<'a>,
    layout: Layout<'a>,
}

/// The stored numbers of [`Samples`].
#[derive(Clone, Debug)]
pub enum Values<'a> {
    /// Double precision.
    F64(Cow<'a, [f64]>),
    /// Single precision, widened exactly as it is read.
    F32(Cow<'a, [f32]>),
}

#[derive(Clone, Debug)]
enum Layout<'a> {
    RowMajor,
    ColumnMajor,
    Sparse { starts: Cow<'a, [usize]>, columns: Cow<'a, [u32]> },
}

/// `f32` or `f64`.
pub trait Element: nalgebra::Scalar + Copy {
    /// Tags `values` with their precision.
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_>;
}

/// One sample.
#[derive(Clone, Copy, Debug)]
pub enum Row<'a> {
    /// Every coordinate.
    Dense(&'a [f64]),
    /// Rising columns and their values; the rest are 0.
    Sparse(&'a [u32], &'a [f64]),
}

/// Room for [`Samples::row`] to gather or widen a row in.
#[derive(Debug, Default)]
pub struct RowBuffer(Vec<f64>);

impl<'a> Samples<'a> {
    /// Data stored row after row, in a slice or a `Vec`.
    pub fn row_major<T: Element>(
        nrows: usize,
        ncols: usize,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self { nrows, ncols, values: T::wrap(values.into()), layout: Layout::RowMajor }.checked()
    }

    /// Data stored column after column, as nalgebra and Fortran do.
    pub fn column_major<T: Element>(
        nrows: usize,
        ncols: usize,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self { nrows, ncols, values: T::wrap(values.into()), layout: Layout::ColumnMajor }.checked()
    }

    /// Compressed sparse rows: row i is `starts[i]..starts[i + 1]` of `columns` and `values`, with
    /// its columns rising.
    pub fn sparse<T: Element>(
        ncols: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        let (starts, columns) = (starts.into(), columns.into());
        let nrows = starts.len().saturating_sub(1);
        let layout = Layout::Sparse { starts, columns };
        Self { nrows, ncols, values: T::wrap(values.into()), layout }.checked()
    }

    /// The number of samples.
    pub fn nrows(&self) -> usize {
        self.nrows
    }

    /// The number of features.
    pub fn ncols(&self) -> usize {
        self.ncols
    }

    /// Whether zeros are left out of storage.
    pub fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse { .. })
    }

    /// How many numbers are stored.
    pub fn stored(&self) -> usize {
        match &self.values {
            Values::F64(values) => values.len(),
            Values::F32(values) => values.len(),
        }
    }

    /// Row `index`, which must be below [`nrows`](Self::nrows). It is borrowed in place if it is
    /// contiguous `f64`.
    #[inline]
    pub fn row<'b>(&'b self, index: usize, buffer: &'b mut RowBuffer) -> Row<'b> {
        match &self.layout {
            Layout::RowMajor => {
                Row::Dense(self.values.read(index * self.ncols, self.ncols, 1, buffer))
            }
            Layout::ColumnMajor => {
                Row::Dense(self.values.read(index, self.ncols, self.nrows, buffer))
            }
            Layout::Sparse { starts, columns } => {
                let (start, end) = (starts[index], starts[index + 1]);
                Row::Sparse(&columns[start..end], self.values.read(start, end - start, 1, buffer))
            }
        }
    }

    /// All of the numbers, if they are doubles stored row after row.
    pub fn as_row_major(&self) -> Option<&[f64]> {
        match (&self.layout, &self.values) {
            (Layout::RowMajor, Values::F64(values)) => Some(values),
            _ => None,
        }
    }

    /// One number, which must be in range.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let position = match &self.layout {
            Layout::RowMajor => row * self.ncols + column,
            Layout::ColumnMajor => column * self.nrows + row,
            Layout::Sparse { starts, columns } => {
                match columns[starts[row]..starts[row + 1]].binary_search(&(column as u32)) {
                    Ok(offset) => starts[row] + offset,
                    Err(_) => return 0.0,
                }
            }
        };
        match &self.values {
            Values::F64(values) => values[position],
            Values::F32(values) => values[position].into(),
        }
    }

    /// Calls `visit` with each row and its index, in order.
    pub fn for_each_row(&self, mut visit: impl FnMut(usize, Row<'_>)) {
        let mut buffer = RowBuffer::default();
        (0..self.nrows).for_each(|index| visit(index, self.row(index, &mut buffer)));
    }

    /// A copy of these rows in this order, as row-major or sparse `f64`. Each must be below
    /// [`nrows`](Self::nrows).
    pub fn select(&self, rows: &[usize]) -> Samples<'static> {
        let room = self.stored().div_ceil(self.nrows.max(1)) * rows.len();
        let (mut starts, mut values) = (vec![0], Vec::with_capacity(room));
        let mut columns = Vec::with_capacity(if self.is_sparse() { room } else { 0 });
        let mut buffer = RowBuffer::default();
        for &index in rows {
            let row = self.row(index, &mut buffer);
            values.extend_from_slice(row.values());
            if let Row::Sparse(indices, _) = row {
                columns.extend_from_slice(indices);
                starts.push(values.len());
            }
        }
        let layout = match self.layout {
            Layout::Sparse { .. } => {
                Layout::Sparse { starts: starts.into(), columns: columns.into() }
            }
            _ => Layout::RowMajor,
        };
        Samples { nrows: rows.len(), ncols: self.ncols, values: Values::F64(values.into()), layout }
    }

    /// A sparse copy with no zeros stored.
    pub fn compressed(&self) -> Samples<'static> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut room = Vec::new();
        self.for_each_row(|_, row| {
            // Writing every value and advancing only past non-zeros has no branch to mispredict.
            room.resize(room.len().max(row.values().len()), (0, 0.0));
            let (room, mut count) = (&mut room[..], 0);
            row.entries().for_each(|(column, value)| {
                room[count] = (column as u32, value);
                count += usize::from(value != 0.0);
            });
            columns.extend(room[..count].iter().map(|entry| entry.0));
            values.extend(room[..count].iter().map(|entry| entry.1));
            starts.push(values.len());
        });
        let layout = Layout::Sparse { starts: starts.into(), columns: columns.into() };
        Samples { nrows: self.nrows, ncols: self.ncols, values: Values::F64(values.into()), layout }
    }

    /// Whether each row is stored in one piece.
    pub fn has_contiguous_rows(&self) -> bool {
        !matches!(self.layout, Layout::ColumnMajor) || self.ncols == 1
    }

    /// The same data, borrowed.
    pub fn view(&self) -> Samples<'_> {
        let values = match &self.values {
            Values::F64(values) => Values::F64(Cow::Borrowed(values)),
            Values::F32(values) => Values::F32(Cow::Borrowed(values)),
        };
        let layout = match &self.layout {
            Layout::Sparse { starts, columns } => {
                Layout::Sparse { starts: Cow::Borrowed(starts), columns: Cow::Borrowed(columns) }
            }
            dense => dense.clone(),
        };
        Samples { nrows: self.nrows, ncols: self.ncols, values, layout }
    }

    /// A dense copy.
    pub fn to_matrix(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.nrows, self.ncols);
        self.for_each_row(|i, row| row.entries().for_each(|(k, value)| matrix[(i, k)] = value));
        matrix
    }

    /// Fails at the first stored number for which `holds` is false, saying that it `is_wrong`.
    pub fn require_all(&self, holds: impl Fn(f64) -> bool, is_wrong: &str) -> Result<()> {
        // No early exit, so that the common case, where all is well, vectorises.
        let all_hold = match &self.values {
            Values::F64(values) => values.iter().fold(true, |all, &value| all & holds(value)),
            Values::F32(values) => {
                values.iter().fold(true, |all, &value| all & holds(value.into()))
            }
        };
        let mut buffer = RowBuffer::default();
        for row in (0..self.nrows).take_while(|_| !all_hold) {
            let offender = self.row(row, &mut buffer).entries().find(|&(_, value)| !holds(value));
            if let Some((column, value)) = offender {
                return Err(Error::Value { row, column, cause: format!("{value} {is_wrong}") });
            }
        }
        Ok(())
    }

    fn checked(self) -> Result<Self> {
        let (nrows, ncols, stored) = (self.nrows, self.ncols, self.stored());
        if u32::try_from(ncols).is_err() {
            return Err(Error::Data(format!("{ncols} columns is past the limit of {}", u32::MAX)));
        }
        match &self.layout {
            Layout::Sparse { starts, columns } => check_sparse(ncols, starts, columns, stored)?,
            _ if nrows.checked_mul(ncols) == Some(stored) => {}
            _ => return Err(Error::Data(format!("{stored} values do not fill {nrows} × {ncols}"))),
        }
        self.require_all(f64::is_finite, "is not a finite number")?;
        Ok(self)
    }
}

fn check_sparse(ncols: usize, starts: &[usize], columns: &[u32], stored: usize) -> Result<()> {
    let covers = starts.first() == Some(&0) && starts.last() == Some(&stored) && starts.is_sorted();
    if !covers || columns.len() != stored {
        return Err(Error::Data(format!(
            "sparse row starts must rise from 0 to {stored}, with a column index for each value"
        )));
    }
    for (row, range) in starts.windows(2).enumerate() {
        let columns = &columns[range[0]..range[1]];
        let fault =
            |column: u32, cause: String| Err(Error::Value { row, column: column as usize, cause });
        if let Some(pair) = columns.windows(2).find(|pair| pair[0] >= pair[1]) {
            return fault(pair[1], "the column indices of a sparse row must rise".into());
        }
        if let Some(&last) = columns.last().filter(|&&last| last as usize >= ncols) {
            return fault(last, format!("the data has only {ncols} columns"));
        }
    }
    Ok(())
}

impl Values<'_> {
    #[inline]
    fn read<'b>(
        &'b self,
        start: usize,
        count: usize,
        stride: usize,
        buffer: &'b mut RowBuffer,
    ) -> &'b [f64] {
        let positions = (0..count).map(|k| start + k * stride);
        buffer.0.clear();
        match self {
            Self::F64(values) if stride == 1 => return &values[start..start + count],
            Self::F32(values) if stride == 1 => {
                buffer.0.extend(values[start..start + count].iter().map(|&value| f64::from(value)));
            }
            Self::F64(values) => buffer.0.extend(positions.map(|at| values[at])),
            Self::F32(values) => buffer.0.extend(positions.map(|at| f64::from(values[at]))),
        }
        &buffer.0
    }
}

impl Element for f64 {
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::F64(values)
    }
}

impl Element for f32 {
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::F32(values)
    }
}

impl<'a> Row<'a> {
    /// The stored values.
    #[inline]
    pub fn values(self) -> &'a [f64] {
        match self {
            Self::Dense(values) | Self::Sparse(_, values) => values,
        }
    }

    /// The stored values with their columns, in rising order.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> {
        self.values().iter().enumerate().map(move |(position, &value)| match self {
            Self::Dense(_) => (position, value),
            Self::Sparse(columns, _) => (columns[position] as usize, value),
        })
    }

    /// Calls `visit(column, ours, theirs)` for each column that either row stores, in order.
    pub fn zip(self, other: Row<'_>, mut visit: impl FnMut(usize, f64, f64)) {
        let mut theirs = other.entries().peekable();
        for (column, ours) in self.entries() {
            while let Some((earlier, value)) = theirs.next_if(|&(k, _)| k < column) {
                visit(earlier, 0.0, value);
            }
            visit(
                column,
                ours,
                theirs.next_if(|&(k, _)| k == column).map_or(0.0, |(_, value)| value),
            );
        }
        theirs.for_each(|(column, value)| visit(column, 0.0, value));
    }

    /// Writes the row into `dense`, which has a place for every column.
    pub fn write_dense(self, dense: &mut [f64]) {
        dense.fill(0.0);
        self.entries().for_each(|(column, value)| dense[column] = value);
    }
}
