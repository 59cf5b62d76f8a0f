import { defineMessages } from '@/i18n'

export const t = defineMessages(
  {
    start: 'Find the rows that are the same person or thing',
    startText: 'Drop two files to match them, or one to find its duplicates.',
    steps: [
      'Check how your files were read',
      'Confirm which columns go together',
      'Review the doubtful pairs',
      'Download your rows with their matches',
    ],
    matches: 'Your matches',
    toReview: 'To review',
    recent: 'Recent runs',
    allRuns: 'All runs',
    problems: 'Some recipe files cannot be read',
    nothingShared: 'Nothing here yet',
    nothingSharedText: 'Work appears here once a colleague runs a match in one of your projects.',
  },
  {
    start: 'Trouvez les lignes qui désignent la même personne ou la même chose',
    startText: 'Déposez deux fichiers pour les apparier, ou un seul pour trouver ses doublons.',
    steps: [
      'Contrôlez la lecture de vos fichiers',
      'Confirmez les colonnes qui vont ensemble',
      'Vérifiez les paires douteuses',
      'Téléchargez vos lignes avec leurs correspondances',
    ],
    matches: 'Vos appariements',
    toReview: 'À vérifier',
    recent: 'Dernières exécutions',
    allRuns: 'Toutes les exécutions',
    problems: 'Certains fichiers de recettes sont illisibles',
    nothingShared: 'Rien pour l’instant',
    nothingSharedText: 'Le travail apparaît ici dès qu’un collègue lance un appariement dans un de vos projets.',
  },
)
