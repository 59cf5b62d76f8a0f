//! How often a document holds a phrase, counted as Lucene counts it.

/// One word of the phrase, and the positions at which the document has it, from the current one on.
pub struct Word<'a> {
    /// Its place in the phrase.
    pub offset: u32,
    pub positions: &'a [u32],
}

impl Word<'_> {
    /// Where the phrase would start, judging by this word alone.
    fn start(&self) -> Option<i64> {
        Some(i64::from(*self.positions.first()?) - i64::from(self.offset))
    }
}

/// Each occurrence whose words are at most `slop` moves out of place counts 1 / (1 + moves).
pub fn frequency(words: &mut [Word], slop: u32) -> f32 {
    let (mut total, mut narrowest) = (0.0, None::<i64>);
    let mut count = |moves: Option<i64>| {
        total += moves.filter(|moves| *moves <= i64::from(slop)).map_or(0.0, |moves| 1.0 / (1.0 + moves as f32));
    };
    // The word that is being moved on, and the start that it may reach before another is further behind.
    let mut moving = None::<(usize, i64)>;
    while let Some(starts) = starts(words) {
        let (first, end) = (starts.iter().min().unwrap_or(&0), starts.iter().max().unwrap_or(&0));
        let (word, limit) = moving.filter(|(word, limit)| starts[*word] <= *limit).unwrap_or_else(|| {
            count(narrowest.take());
            let word = starts.iter().position(|start| start == first).unwrap_or(0);
            let others = starts.iter().enumerate().filter(|(other, _)| *other != word);
            (word, others.map(|(_, start)| *start).min().unwrap_or(*first))
        });
        narrowest = Some(narrowest.unwrap_or(i64::MAX).min(end - starts[word]));
        words[word].positions = &words[word].positions[1..];
        moving = Some((word, limit));
    }
    count(narrowest);
    total
}

/// `None` once a word has no position left. A word that the phrase repeats needs a position for each time.
fn starts(words: &mut [Word]) -> Option<smallvec::SmallVec<[i64; 8]>> {
    for later in 1..words.len() {
        let (earlier, rest) = words.split_at_mut(later);
        while earlier.iter().any(|word| word.positions.first() == rest[0].positions.first()) {
            rest[0].positions = rest[0].positions.get(1..)?;
        }
    }
    words.iter().map(Word::start).collect()
}
