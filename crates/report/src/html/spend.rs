//! Where the money went.

use maud::{Markup, html};

use super::prose;
use crate::bill::{METHOD, Spend};
use crate::text::{dollars, one_line};

const PARTS: usize = 3;

pub fn spend(spend: &Spend) -> Option<Markup> {
    let longest = spend.causes.first()?.usd;
    Some(html! {
        div data-figure="spend" { p { (spend.headline()) "." } table.bars { tbody { @for cause in &spend.causes {
            @let parts: Vec<_> = cause.parts.iter().take(PARTS).map(|it| format!("{} {}", one_line(&it.key, 40), dollars(it.usd))).collect();
            tr {
                th scope="row" { (cause.meaning()) @if !parts.is_empty() { div.muted { (parts.join(", ")) } } }
                td { (dollars(cause.usd)) }
                td { (format!("{:.0}%", 100.0 * spend.share(cause.usd))) }
                td { svg.bar aria-hidden="true" { rect height="100%" width=(format!("{:.1}%", 100.0 * cause.usd / longest)) {} } }
            }
        } } } }
        details.muted {
            summary { "These are estimates, and the total is a floor" }
            p { (METHOD) }
            p { "In the whole report: " @for caveat in spend.caveats() { " " (prose(&caveat)) } }
        }
    })
}
