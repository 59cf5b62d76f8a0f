import { defineMessages, formatNumber, plural } from '@/i18n'

export const t = defineMessages(
  {
    view: 'View',
    tabs: { result: 'Result', changes: 'Changes', questions: 'Check a few pairs', audit: 'Audit' },
    fileChanged: (files: string) => `${files} has changed since this result was made.`,
    update: 'Update the result',
    recipeChanged: 'The recipe has changed since this result was made. Run it again to apply that.',
    needsRun: 'The counts follow your latest decisions. The table and the download will once the recipe runs again.',
    notKept: 'This is the result as its run wrote it. Decisions reach it when the match runs again.',
    tooLarge: 'This match does not fit in the server’s memory, so decisions reach its result only when it runs again.',
    lastGood: (date: string) => `Below is the last good result, of ${date}.`,
    asWritten: 'These are the rows that the last run wrote. The match’s page also has the decisions taken since.',
    openMatch: 'Open the match',
    retrain: (answers: number) => `Learn from ${plural(answers, 'new decision')}`,
    reopen: ['Change the files', 'Change the cleaning', 'Change the columns'],

    changes: { new: 'New', changed: 'Changed', gone: 'Gone' },
    changedSince: (date: string, added: number, changed: number, gone: number) =>
      `Since ${date}: ${formatNumber(added)} new, ${formatNumber(changed)} changed, ${formatNumber(gone)} gone.`,
    since: 'Compared with the result of',
    reasons: {
      decision: 'decision',
      'new row': 'new row',
      'row removed': 'row removed',
      'row edited': 'row edited',
      'new threshold': 'new threshold',
      'new rule': 'new rule',
      'new model': 'new model',
      'other rows': 'other rows',
    },

    candidates: 'Candidates',
    candidatesOf: (row: string) => `Candidates of ${row}`,
    searchAny: 'Search for any other row',
    matched: 'Matched',
    notMatched: 'Not matched',
    decided: (verdict: string) => `Decided: ${verdict}`,
    byEvidence: (share: string) => `${share} by the evidence alone`,
    why: 'Why?',
    whyNot: 'Why not this one?',
    details: 'Whole row and evidence',
    noCandidate: 'No row came close to this one',
    noneFound: 'No row has these words',
    noCandidateText: 'Search for a name or a date to compare it with any row, and to join them by hand.',
    likeliestOf: (shown: number, all: number) => `The ${formatNumber(shown)} likeliest of ${plural(all, 'row')}.`,

    invitation: 'Check a few pairs, and the whole match learns from your answers.',
    begin: 'Start',
    questionsText: 'These are the pairs that teach most. Every ten answers, the whole match learns from them.',
    question: (number: number, all: number) => `Are these the same? (${number} of ${all})`,
    learning: 'Learning from your answers…',
    taught: (answers: number, gained: number, lost: number) =>
      `Besides their own pairs, ${plural(answers, 'answer')} ` +
      (gained + lost
        ? `brought in about ${plural(gained, 'match', 'matches')} and ruled out about ${formatNumber(lost)}.`
        : 'changed next to nothing.'),
    editorRetrains: 'Those reach the result when an editor runs the match again.',
    goOn: 'More answers are worth giving.',
    mayStop: 'You can stop here: more answers would change little.',
    askMore: 'Check more pairs',
    seeResult: 'See the result',
    secondLook: (count: number) => `${plural(count, 'answer goes', 'answers go')} against all the others`,

    auditText: 'Answer these pairs, which were drawn at random, to measure how accurate the result is.',
    auditEnded: 'Every pair of the sample has its answer.',
    auditNote:
      'The ranges hold 19 times in 20, and narrow with each answer. They are of the result before your latest decisions. Recall cannot count a match that has next to nothing in common. A new run or threshold draws a new sample.',
    measured: 'Measured accuracy',
    precision: 'Matches that are right',
    recall: 'True matches that are found',
    between: (low: string, high: string) => `Between ${low} and ${high}`,
    answered: 'Pairs answered',
    remaining: (count: number) => `${formatNumber(count)} to go`,

    entities: 'One row for each entity',
    entitiesText: 'Each group of duplicates becomes one row. Choose which of its values each column keeps.',
    column: 'Column',
    rule: 'Value to keep',
    rules: { commonest: 'The commonest', longest: 'The longest', first: 'The first' },
    trusted: (file: string) => `That of the file ${file}`,
    newest: (column: string) => `That of the latest ${column}`,
    format: 'Format',
  },
  {
    view: 'Vue',
    tabs: { result: 'Résultat', changes: 'Changements', questions: 'Vérifier quelques paires', audit: 'Audit' },
    fileChanged: (files) => `${files} a changé depuis le calcul de ce résultat.`,
    update: 'Mettre à jour le résultat',
    recipeChanged: 'La recette a changé depuis le calcul de ce résultat. Relancez-la pour en tenir compte.',
    needsRun:
      'Les totaux suivent vos dernières décisions. Le tableau et le téléchargement les suivront à la prochaine exécution.',
    notKept: 'Voici le résultat tel que son exécution l’a écrit. Les décisions s’y appliqueront à la prochaine.',
    tooLarge:
      'Cet appariement ne tient pas dans la mémoire du serveur : les décisions s’appliqueront à sa prochaine exécution.',
    lastGood: (date) => `Ci-dessous, le dernier résultat valable, du ${date}.`,
    asWritten:
      'Voici les lignes écrites par la dernière exécution. La page de l’appariement tient aussi compte des décisions prises depuis.',
    openMatch: 'Ouvrir l’appariement',
    retrain: (answers) => `Apprendre de ${plural(answers, 'nouvelle décision', 'nouvelles décisions')}`,
    reopen: ['Changer les fichiers', 'Changer le nettoyage', 'Changer les colonnes'],

    changes: { new: 'Nouvelle', changed: 'Modifiée', gone: 'Disparue' },
    changedSince: (date, added, changed, gone) =>
      `Depuis le ${date} : ${plural(added, 'nouvelle')}, ${plural(changed, 'modifiée')}, ${plural(gone, 'disparue')}.`,
    since: 'Comparé au résultat du',
    reasons: {
      decision: 'décision',
      'new row': 'nouvelle ligne',
      'row removed': 'ligne retirée',
      'row edited': 'ligne modifiée',
      'new threshold': 'nouveau seuil',
      'new rule': 'nouvelle règle',
      'new model': 'nouveau modèle',
      'other rows': 'autres lignes',
    },

    candidates: 'Candidats',
    candidatesOf: (row) => `Candidats de ${row}`,
    searchAny: 'Chercher n’importe quelle autre ligne',
    matched: 'Appariée',
    notMatched: 'Non appariée',
    decided: (verdict) => `Décision : ${verdict}`,
    byEvidence: (share) => `${share} d’après les seuls indices`,
    why: 'Pourquoi ?',
    whyNot: 'Pourquoi pas celle-ci ?',
    details: 'Ligne entière et indices',
    noCandidate: 'Aucune ligne ne s’en approche',
    noneFound: 'Aucune ligne ne contient ces mots',
    noCandidateText: 'Cherchez un nom ou une date pour la comparer à une autre ligne, et les réunir à la main.',
    likeliestOf: (shown, all) => `Les ${formatNumber(shown)} plus probables sur ${plural(all, 'ligne')}.`,

    invitation: 'Vérifiez quelques paires : l’appariement entier tirera parti de vos réponses.',
    begin: 'Commencer',
    questionsText:
      'Voici les paires les plus instructives. Toutes les dix réponses, l’appariement entier en tire parti.',
    question: (number, all) => `Est-ce la même chose ? (${number} sur ${all})`,
    learning: 'Apprentissage à partir de vos réponses…',
    taught: (answers, gained, lost) =>
      `Effet de ${plural(answers, 'réponse')} sur les autres paires : ` +
      (gained + lost
        ? `environ ${plural(gained, 'correspondance')} en plus, et ${formatNumber(lost)} en moins.`
        : 'presque aucun.'),
    editorRetrains: 'Le résultat en tiendra compte quand un éditeur relancera l’appariement.',
    goOn: 'D’autres réponses seraient utiles.',
    mayStop: 'Vous pouvez vous arrêter : d’autres réponses changeraient peu de chose.',
    askMore: 'Vérifier d’autres paires',
    seeResult: 'Voir le résultat',
    secondLook: (count) => `${plural(count, 'réponse contredit', 'réponses contredisent')} toutes les autres`,

    auditText: 'Répondez sur ces paires, tirées au hasard, pour mesurer l’exactitude du résultat.',
    auditEnded: 'Toutes les paires de l’échantillon ont leur réponse.',
    auditNote:
      'Les fourchettes sont justes 19 fois sur 20, et se resserrent à chaque réponse. Elles portent sur le résultat avant vos dernières décisions. Le rappel ignore les correspondances qui n’ont presque rien en commun. Une nouvelle exécution ou un nouveau seuil tire un nouvel échantillon.',
    measured: 'Exactitude mesurée',
    precision: 'Correspondances justes',
    recall: 'Vraies correspondances trouvées',
    between: (low, high) => `Entre ${low} et ${high}`,
    answered: 'Paires vérifiées',
    remaining: (count) => `Encore ${formatNumber(count)}`,

    entities: 'Une ligne par entité',
    entitiesText: 'Chaque groupe de doublons devient une ligne. Choisissez la valeur que garde chaque colonne.',
    column: 'Colonne',
    rule: 'Valeur à garder',
    rules: { commonest: 'La plus fréquente', longest: 'La plus longue', first: 'La première' },
    trusted: (file) => `Celle du fichier ${file}`,
    newest: (column) => `Celle de la ligne la plus récente selon ${column}`,
    format: 'Format',
  },
)
