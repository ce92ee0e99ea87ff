//! Draws a bar chart as SVG.

const WIDTH: usize = 720;
const MARGIN: usize = 16;
const ROW_HEIGHT: usize = 24;
const BARS_LEFT: usize = 170;
const LONGEST_BAR: f64 = 490.0;

/// One format's size.
pub struct Bar {
    pub label: &'static str,
    pub bytes: f64,
    pub highlighted: bool,
}

/// Draws groups of bars under their headings, on one scale, longest first.
pub fn draw<const N: usize>(title: &str, groups: [(&str, Vec<Bar>); N]) -> String {
    let most = groups.iter().flat_map(|(_, bars)| bars).map(|bar| bar.bytes).fold(0.0, f64::max);
    let mut y = MARGIN + ROW_HEIGHT / 2;
    let mut elements = vec![format!(
        r#"<text x="{MARGIN}" y="{y}" font-size="16" font-weight="bold">{title}</text>"#
    )];
    for (heading, mut bars) in groups {
        y += ROW_HEIGHT * 4 / 3;
        elements.push(format!(r##"<text x="{MARGIN}" y="{y}" fill="#59636e">{heading}</text>"##));
        bars.sort_by(|left, right| right.bytes.total_cmp(&left.bytes));
        for bar in bars {
            y += ROW_HEIGHT;
            elements.push(row(&bar, y, (bar.bytes / most * LONGEST_BAR).round() as usize));
        }
    }
    let (height, elements) = (y + MARGIN, elements.join("\n"));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>{title}</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
{elements}
</svg>
"##
    )
}

fn row(&Bar { label, bytes, highlighted }: &Bar, baseline: usize, length: usize) -> String {
    let (colour, weight) = if highlighted { ("#0969da", "bold") } else { ("#afb8c1", "normal") };
    let (label_end, figure_start, top) = (BARS_LEFT - 8, BARS_LEFT + length + 6, baseline - 13);
    format!(
        r#"<g font-weight="{weight}">
<text x="{label_end}" y="{baseline}" text-anchor="end">{label}</text>
<rect x="{BARS_LEFT}" y="{top}" width="{length}" height="17" rx="2" fill="{colour}"/>
<text x="{figure_start}" y="{baseline}">{bytes:.0}</text>
</g>"#
    )
}
