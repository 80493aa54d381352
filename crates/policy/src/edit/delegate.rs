//! The list of tools in a delegate's front matter.

use super::receipt::Step;
use super::{EditError, check_visible, line_end};
use crate::claude_code::front_matter_entry;

pub(super) fn set_tools(text: &mut String, tools: &[String]) -> Result<Option<Step>, EditError> {
    let line = format!("tools: {}", tools.join(", "));
    check_visible(&line)?;
    let place = front_matter_entry(text, "tools").ok_or(EditError::Text("needs front matter to go into"))?;
    let previous = text[place.clone()].to_owned();
    if previous.trim_end() == line {
        return Ok(None);
    }
    text.replace_range(place, &format!("{line}{}", line_end(text)));
    Ok(Some(Step::SetTools { line, previous }))
}

pub(super) fn restore_tools(text: &mut String, line: &str, previous: &str) {
    if let Some(place) = front_matter_entry(text, "tools").filter(|place| text[place.clone()].trim_end() == line) {
        text.replace_range(place, previous);
    }
}
