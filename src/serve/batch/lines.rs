//! A batch in JSON Lines. Each line that is not blank gets the reply that it would get alone.

use super::pipe::Pipe;
use crate::matcher::Scratch;
use crate::serve::call::Call;
use crate::serve::outcome::Piece;
use crate::serve::refusal::Refusal;

pub fn decide(call: &Call, pipe: &Pipe<'_>) -> Result<(), Refusal> {
    let (mut scratch, mut piece) = (Scratch::default(), Piece::default());
    let most = usize::try_from(call.site.limits.event_bytes).unwrap_or(usize::MAX);
    let mut decide = |line: &[u8], piece: &mut Piece| {
        let decided = match line.trim_ascii() {
            _ if line.len() > most => Err(call.event_too_large()),
            [] => Ok(()),
            event => call.decide_json(event, &mut scratch, piece),
        };
        decided.unwrap_or_else(|why| call.reject_line(line, why, piece));
    };
    // Of a line that is too long, no more is kept than shows that.
    let mut line = Vec::new();
    let extend = |line: &mut Vec<u8>, more: &[u8]| {
        line.extend(&more[..more.len().min(most.saturating_add(1) - line.len())]);
    };
    while let Some(bytes) = pipe.next()? {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &bytes) {
            extend(&mut line, &bytes[start..end]);
            decide(&line, &mut piece);
            pipe.send_if_full(&mut piece)?;
            line.clear();
            start = end + 1;
        }
        extend(&mut line, &bytes[start..]);
        pipe.send_if_awaited(&mut piece)?;
    }
    decide(&line, &mut piece);
    pipe.send(&mut piece)
}
