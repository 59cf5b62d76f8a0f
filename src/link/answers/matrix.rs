//! The little linear algebra that the regression needs, on square matrices of a few hundred rows.

#[derive(Clone)]
pub struct Matrix {
    size: usize,
    cells: Vec<f64>,
}

impl Matrix {
    pub fn zero(size: usize) -> Matrix {
        Matrix { size, cells: vec![0.0; size * size] }
    }

    pub fn diagonal(cells: impl ExactSizeIterator<Item = f64>) -> Matrix {
        let mut matrix = Matrix::zero(cells.len());
        cells.enumerate().for_each(|(at, cell)| matrix.cells[at * (matrix.size + 1)] = cell);
        matrix
    }

    fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.cells.chunks_exact(self.size)
    }

    /// Adds `times` v vᵀ.
    pub fn add_outer(&mut self, vector: &[(usize, f64)], times: f64) {
        for &(row, a) in vector {
            vector.iter().for_each(|&(column, b)| self.cells[row * self.size + column] += times * a * b);
        }
    }

    /// aᵀ M b.
    pub fn between(&self, a: &[(usize, f64)], b: &[(usize, f64)]) -> f64 {
        a.iter()
            .map(|&(row, a)| a * b.iter().map(|&(column, b)| b * self.cells[row * self.size + column]).sum::<f64>())
            .sum()
    }

    pub fn applied(&self, vector: &[f64]) -> Vec<f64> {
        self.rows().map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
    }

    pub fn times(&self, other: &Matrix) -> Matrix {
        let mut product = Matrix::zero(self.size);
        for (sums, row) in product.cells.chunks_exact_mut(self.size).zip(self.rows()) {
            for (&factor, others) in row.iter().zip(other.rows()).filter(|(factor, _)| **factor != 0.0) {
                sums.iter_mut().zip(others).for_each(|(sum, other)| *sum += factor * other);
            }
        }
        product
    }

    /// By Gauss and Jordan's elimination, which needs no choice of pivot since the matrix is positive definite.
    pub fn inverse(mut self) -> Matrix {
        for pivot in 0..self.size {
            let row = &mut self.cells[pivot * self.size..][..self.size];
            let scale = std::mem::replace(&mut row[pivot], 1.0).recip();
            row.iter_mut().for_each(|cell| *cell *= scale);
            let row = row.to_vec();
            for (_, other) in
                self.cells.chunks_exact_mut(self.size).enumerate().filter(|(at, it)| *at != pivot && it[pivot] != 0.0)
            {
                let factor = std::mem::take(&mut other[pivot]);
                other.iter_mut().zip(&row).for_each(|(cell, own)| *cell -= factor * own);
            }
        }
        self
    }

    /// Of a covariance: what it becomes once something is observed along `vector` with that precision.
    pub fn narrow(&mut self, vector: &[(usize, f64)], precision: f64) {
        let along = |row: &[f64]| vector.iter().map(|&(column, value)| value * row[column]).sum::<f64>();
        let moved: Vec<(usize, f64)> = self.rows().map(along).enumerate().collect();
        self.add_outer(&moved, -precision / (1.0 + precision * self.between(vector, vector)));
    }
}
