//! What `link` and `dedupe` do alike: choose the fields, gather the rules and the answers, and resolve the pairs.

use std::collections::HashSet;
use std::sync::Arc;

use super::answers::labels::Labels;
use super::answers::{audit, questions};
use super::decisions::{answers, decided_in};
use super::inspect::Inspected;
use super::kept::KeptMatch;
use super::names::RowNames;
use super::options::Options;
use super::rulings::{Answer, Given, Sides, for_engine};
use super::summary::MatchSummary;
use super::tables::{Tables, fit_columns};
use crate::error::{Error, Result};
use crate::journal::lock;
use crate::link::answers::Learner;
use crate::link::candidates::Pair;
use crate::link::job::{Basis, Earlier, Job, Scored};
use crate::link::propose::{NO_AGREEMENT, NOT_PAIRED, propose};
use crate::link::resolve::{Resolution, resolve};
use crate::link::rules::Ruling;
use crate::link::{Inference, Model};
use crate::step::StepContext;
use crate::table::Stream;
use crate::text::normalize::ungarbled;

/// How many answers for a second look a warning names.
const MOST_NAMED: usize = 10;

/// One run of a step.
pub struct Matching<'a> {
    pub tables: &'a Tables,
    pub options: &'a Options,
    pub context: &'a StepContext,
    pub inference: Inference,
    pub names: [RowNames; 2],
    pub summary: MatchSummary,
    pub sides: Sides,
    /// Those that the result obeys, once it is resolved.
    pub obeyed: Vec<Answer>,
    basis: Option<Basis>,
}

/// The answers that a step was given.
struct Answers {
    /// Those that train the model, the oldest first.
    rulings: Vec<Answer>,
    in_questions: Labels,
    /// They measure the model, and so may not train it.
    in_audit: Labels,
    unsure: Vec<Pair>,
}

impl<'a> Matching<'a> {
    /// Takes the fields from a model, or else infers them. There are none if a table is empty or blank.
    pub fn new(
        tables: &'a Tables,
        stored: Option<Model>,
        options: &'a Options,
        context: &'a StepContext,
    ) -> Result<Self> {
        let id = options.request.id.clone();
        let part = context.run.part.as_deref();
        let stored = stored.or_else(|| part?.model.clone());
        let model = stored.map(Ok).or_else(|| options.model.as_ref().map(|file| file.load())).transpose()?;
        let (basis, inference) = match model {
            Some(mut model) => {
                let sources = if tables.left.source_names().len() > 1 {
                    tables.left.sources()
                } else {
                    vec![(*tables.left).clone(), (*tables.right).clone()]
                };
                fit_columns(&mut model, &sources.iter().map(|rows| rows.schema()).collect::<Vec<_>>())?;
                let inference =
                    Inference { subject: model.subject, fields: model.plain_fields(), id, ..Inference::default() };
                let basis = match part {
                    Some(part) => part.basis(model),
                    None => Basis::Reuse(model.into()),
                };
                (basis, inference)
            }
            None => {
                let inference = match tables.left.is_empty() || tables.right.is_empty() {
                    true => Inference { id, ..Inference::default() },
                    false => {
                        propose(&tables.left, Some(&*tables.right).filter(|_| !tables.is_one()), &options.request)?
                    }
                };
                refuse_unpaired(&inference)?;
                (Basis::Train(inference.spec(), inference.plain_matches.clone()), inference)
            }
        };
        let names = [(&tables.left, &inference.id.left), (&tables.right, &inference.id.right)];
        let has_work = !inference.fields.is_empty() && !tables.left.is_empty() && !tables.right.is_empty();
        let names = names.map(|(rows, id)| RowNames { rows: rows.clone(), id: id.clone() });
        Ok(Matching {
            sides: Sides::new(&names, &inference.fields, &options.request.id),
            obeyed: Vec::new(),
            names,
            summary: MatchSummary::new(&inference),
            basis: has_work.then_some(basis),
            tables,
            options,
            context,
            inference,
        })
    }

    /// The model, if it is not to be trained.
    pub fn saved_model(&self) -> Option<&Model> {
        if let Some(Basis::Reuse(model)) = &self.basis { Some(model) } else { None }
    }

    /// None if there is nothing to compare.
    pub fn resolve(&mut self, earlier: &Earlier) -> Result<Option<(Arc<Scored>, Resolution)>> {
        let Some(basis) = self.basis.take() else { return Ok(None) };
        let earlier = self.context.run.part.as_ref().map_or(earlier, |part| &part.earlier);
        self.warn_of_garbling();
        let answers = self.answers()?;
        let is_trained = matches!(basis, Basis::Train(..));
        let (mut scored, mut resolution) = self.run(basis, earlier, &answers.rulings, true)?;
        self.warn_of(&scored);
        self.summary.doubts.clone_from(&scored.doubts);
        self.summary.audit = audit::measure(&answers.in_audit, &scored, &resolution)?;
        self.learn(&scored, &answers, is_trained)?;
        if let Some(dataset) = self.options.audit.as_ref().filter(|_| answers.in_audit.lines.is_empty()) {
            let Options { rules, audit_size, audit_seed, .. } = self.options;
            let sheet = audit::draw(&scored, &resolution, &self.names, &rules.settings, *audit_size, *audit_seed);
            self.context.write(dataset, Stream::from_table(sheet))?;
        }
        self.obeyed = answers.rulings;
        // Once it has been measured, the result obeys the audit's answers too.
        if answers.in_audit.rulings().any(|it| resolution.accepts((it.left[0], it.right[0])) != it.same) {
            self.obeyed.extend(answers.in_audit.rulings().map(|ruling| Answer { ruling, given: Given::Audit }));
            let basis = Basis::Reuse(scored.model().clone().into());
            (scored, resolution) = self.run(basis, earlier, &self.obeyed, false)?;
        }
        let scored = Arc::new(scored);
        if let Some(slot) = &self.context.run.last_match {
            *lock(slot) = Some(KeptMatch {
                tables: self.tables.clone(),
                names: self.names.clone(),
                rules: self.options.rules.saved(),
                settings: self.options.rules.settings,
                scored: scored.clone(),
                resolution: resolution.clone(),
                unsure: answers.unsure,
            });
        }
        Ok(Some((scored, resolution)))
    }

    fn run(
        &self,
        basis: Basis,
        earlier: &Earlier,
        answers: &[Answer],
        may_be_inspected: bool,
    ) -> Result<(Scored, Resolution)> {
        let Matching { tables, options, context, .. } = self;
        tables.with_rules(&options.rules, for_engine(answers), None, |rules| {
            let right = Some(&*tables.right).filter(|_| !tables.is_one());
            let settings = options.rules.settings;
            let job = Job { left: &tables.left, right, earlier, settings, rules, journal: context.journal() };
            let scored = job.score(basis)?;
            let mut resolution = resolve(&job, &scored)?;
            if let Some(part) = &context.run.part {
                part.conclude(&job, &scored, &self.inference, options.model.is_some(), &mut resolution);
            }
            if let Some(inspector) = context.run.inspector.as_ref().filter(|_| may_be_inspected) {
                inspector(&Inspected { job: &job, scored: &scored, resolution: &resolution, names: &self.names });
            }
            Ok((scored, resolution))
        })
    }

    fn answers(&self) -> Result<Answers> {
        let Matching { options, context, names, sides, .. } = self;
        let mut labels = options
            .labels
            .as_ref()
            .map_or(Ok(Labels::none()), |dataset| Labels::read(dataset, names, sides, context))?;
        let mut in_audit = Labels::read_if_any(options.audit.as_ref(), names, sides, context)?;
        if audit::is_one(&labels) && options.audit.is_none() {
            in_audit = std::mem::replace(&mut labels, Labels::none());
        }
        let in_questions = Labels::read_if_any(options.questions.as_ref(), names, sides, context)?;
        let decided = answers(&context.catalog().home, &decided_in(options, context), &self.sides, context.journal())?;
        let of_part = context.run.part.iter().flat_map(|part| part.answers(names, &self.inference.fields));
        // A file of questions has its newest answers first.
        let mut of_questions: Vec<Ruling> = in_questions.rulings().collect();
        of_questions.reverse();
        let unsure = labels.found.iter().chain(&in_questions.found).filter(|label| label.same.is_none());
        let labelled = labels.rulings().chain(of_questions).map(|ruling| Answer { ruling, given: Given::Label });
        Ok(Answers {
            unsure: unsure.map(|label| (label.rows[0][0], label.rows[1][0])).collect(),
            rulings: labelled.chain(decided).chain(of_part).collect(),
            in_questions,
            in_audit,
        })
    }

    /// Says what the answers did, and writes the next questions.
    fn learn(&mut self, scored: &Scored, answers: &Answers, is_trained: bool) -> Result<()> {
        let has_learned = is_trained && !answers.rulings.is_empty();
        if !has_learned && self.options.questions.is_none() {
            return Ok(());
        }
        let learner = Learner::new(scored, &self.options.rules.settings);
        self.summary.learning = has_learned.then(|| learner.progress());
        let implausible: Vec<Pair> = learner.implausible().into_iter().map(|pair| scored.rows_of(pair)).collect();
        self.summary.second_look =
            implausible.iter().map(|&(a, b)| [self.names[0].name(a), self.names[1].name(b)]).collect();
        if !implausible.is_empty() {
            let places: Vec<String> = implausible.iter().take(MOST_NAMED).map(|&rows| self.places(rows)).collect();
            let count = implausible.len();
            self.context.journal().note(format!(
                "answers that all the rest contradict, and that deserve a second look: {count}. {}",
                places.join("; ")
            ));
        }
        let Some(dataset) = &self.options.questions else { return Ok(()) };
        let unsure: HashSet<Pair> = answers.unsure.iter().map(|&rows| scored.records_of(rows)).collect();
        self.context.write(
            dataset,
            Stream::from_table(questions::next(
                &learner,
                questions::AT_A_TIME,
                scored,
                &self.names,
                &answers.in_questions,
                &unsure,
            )),
        )
    }

    fn places(&self, (a, b): Pair) -> String {
        format!("{} and {}", self.tables.left.take(&[a]).place(0), self.tables.right.take(&[b]).place(0))
    }

    fn warn_of(&self, scored: &Scored) {
        let journal = self.context.journal();
        for &pair in &scored.constraints.contradicted {
            journal.warn(format!(
                "the decision on {} contradicts later ones, and is set aside",
                self.places(scored.rows_of(pair))
            ));
        }
        for doubt in &scored.doubts {
            let advice =
                "Check what that field holds, or answer some questions (`--questions`). No match is sure by its weight";
            journal.warn(format!("this result is not to be trusted: {}. {advice}", doubt.words));
        }
    }

    fn warn_of_garbling(&self) {
        let tables = [&self.tables.left, &self.tables.right];
        for sample in tables[usize::from(self.tables.is_one())..].iter().map(|rows| rows.sample(1000)) {
            let is_garbled = |row: &usize| sample.columns().any(|(_, column)| ungarbled(&column.text(*row)).is_some());
            if let Some(row) = (0..sample.len()).find(is_garbled) {
                let what =
                    "has UTF-8 that was read as Windows-1252. It is compared as it was meant, and written as it is";
                self.context.journal().warn(format!("{} {what}", sample.place(row)));
            }
        }
    }
}

fn refuse_unpaired(inference: &Inference) -> Result<()> {
    let unpaired = inference.ignored.iter().filter(|column| [NOT_PAIRED, NO_AGREEMENT].contains(&column.reason));
    let sides: HashSet<&str> = unpaired.map(|column| column.side.as_str()).collect();
    if inference.fields.is_empty() && sides.len() > 1 {
        let hint = "say which go together: `on: [{left: A, right: B}]`, or `--on A=B`";
        return Err(Error::new("the two tables seem to have no column in common").hint(hint));
    }
    Ok(())
}
