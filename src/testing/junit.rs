//! A report as JUnit XML, which CI servers read.

use std::fmt::Write;

use super::report::{Failure, TestReport};

impl TestReport {
    /// The report as a JUnit XML document, with a test case for each example.
    pub fn to_junit(&self) -> String {
        let (model, tests, failures) = (escaped(&self.model), self.examples, self.failures.len());
        let counts = format!(r#"tests="{tests}" failures="{failures}" errors="0""#);
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <testsuites {counts}>\n  <testsuite name=\"{model}\" {counts}>\n"
        );
        let mut failures = self.failures.iter();
        for (name, has_passed) in &self.cases {
            _ = write!(xml, r#"    <testcase classname="{model}" name="{}""#, escaped(name));
            let Some(failure @ Failure { expected, got, .. }) =
                (!has_passed).then(|| failures.next()).flatten()
            else {
                xml += "/>\n";
                continue;
            };
            let message = escaped(&format!("expected {expected}, but got {got}"));
            let details = Vec::from_iter(failure.to_string().lines().map(escaped)).join("\n");
            _ = writeln!(
                xml,
                ">\n      <failure message=\"{message}\">{details}</failure>\n    </testcase>"
            );
        }
        xml + "  </testsuite>\n</testsuites>\n"
    }
}

/// One line of text. XML has no way to write most control characters, so those are spelt out.
fn escaped(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let spelt = text
        .chars()
        .map(|c| if is_forbidden(c) { c.escape_default().collect() } else { c.to_string() });
    quick_xml::escape::escape(String::from_iter(spelt)).into_owned()
}
