//! Prints a Markdown table with a column for each file.

use crate::FILES;

#[derive(Default)]
pub struct Report {
    rows: Vec<(String, Vec<f64>)>,
}

impl Report {
    /// Adds the next file's figure to a row.
    pub fn add(&mut self, row: impl Into<String>, figure: f64) {
        let row = row.into();
        match self.rows.iter_mut().find(|(name, _)| *name == row) {
            Some((_, figures)) => figures.push(figure),
            None => self.rows.push((row, vec![figure])),
        }
    }

    pub fn print(&self) {
        println!("| | {} | geometric mean |", FILES.join(" | "));
        println!("|---|{}", "--:|".repeat(FILES.len() + 1));
        for (name, figures) in &self.rows {
            let mean = figures.iter().product::<f64>().powf(1.0 / figures.len() as f64);
            let cell = |figure: &f64| format!("{figure:.*}", usize::from(*figure < 30.0));
            let cells: Vec<String> = figures.iter().chain([&mean]).map(cell).collect();
            println!("| {name} | {} |", cells.join(" | "));
        }
    }
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
