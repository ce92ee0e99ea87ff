//! Tables of figures, printed as Markdown.

use std::fmt;

/// One figure. It is absent where a format cannot hold the input or a benchmark was filtered out.
pub type Figure = Option<f64>;

const MEAN: &str = "geometric mean";

/// Named rows of figures. Every row has the same columns.
pub struct Table {
    title: String,
    corner: &'static str,
    columns: Vec<&'static str>,
    rows: Vec<(String, Vec<Figure>)>,
}

impl Table {
    /// `corner` heads the column of row names.
    pub fn new(title: String, corner: &'static str) -> Self {
        Self { title, corner, columns: Vec::new(), rows: Vec::new() }
    }

    /// Adds a row of figures, each under its column's name. A row with no figure is left out.
    pub fn push(&mut self, name: &str, cells: impl IntoIterator<Item = (&'static str, Figure)>) {
        let (columns, figures): (Vec<&str>, Vec<Figure>) = cells.into_iter().unzip();
        self.columns = columns;
        if figures.iter().any(Option::is_some) {
            self.rows.push((name.to_owned(), figures));
        }
    }

    /// A column's geometric mean, if it has a figure in every row.
    pub fn mean(&self, column: &str) -> Figure {
        let index = self.columns.iter().position(|name| *name == column)?;
        let logarithms: Figure = self.rows.iter().map(|(_, row)| row[index].map(f64::ln)).sum();
        Some((logarithms? / self.rows.len() as f64).exp())
    }

    /// Ends the table with a row of geometric means.
    pub fn with_means(mut self) -> Self {
        if !self.rows.is_empty() {
            let means = self.columns.iter().map(|column| self.mean(column)).collect();
            self.rows.push((format!("**{MEAN}**"), means));
        }
        self
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        writeln!(f, "\n{}\n\n| {} | {} |", self.title, self.corner, self.columns.join(" | "))?;
        writeln!(f, "|---|{}", "--:|".repeat(self.columns.len()))?;
        for (name, figures) in &self.rows {
            let cells: Vec<String> = figures.iter().copied().map(cell).collect();
            writeln!(f, "| {name} | {} |", cells.join(" | "))?;
        }
        Ok(())
    }
}

fn cell(figure: Figure) -> String {
    match figure {
        None => "-".to_owned(),
        Some(figure @ ..10.0) => format!("{figure:.2}"),
        Some(figure @ ..100.0) => format!("{figure:.1}"),
        Some(figure) => format!("{figure:.0}"),
    }
}

/// One figure divided by another.
pub fn ratio(numerator: Figure, denominator: Figure) -> Figure {
    Some(numerator? / denominator?)
}

/// The bound that a column's mean should keep.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    /// Prints the column's mean beside this target.
    pub fn report(self, table: &Table, column: &str) {
        let Some(mean) = table.mean(column).filter(|mean| mean.is_finite()) else { return };
        let (relation, bound, met) = match self {
            Self::AtLeast(bound) => ("at least", bound, mean >= bound),
            Self::AtMost(bound) => ("at most", bound, mean <= bound),
        };
        let verdict = if met { "met" } else { "MISSED" };
        println!("- {column}: {MEAN} {mean:.3}, target {relation} {bound}, {verdict}");
    }
}
