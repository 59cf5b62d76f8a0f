import { defineMessages, formatNumber } from '@/i18n'

export const t = defineMessages(
  {
    subtitle: 'Look for one person in a reference file.',
    none: 'Nothing to search yet',
    noneText: 'Match two files first. What that match learns is then used to look people up in its reference file.',
    where: 'Search in',
    find: 'Look up',
    prompt: 'Fill in what you know',
    promptText: 'Spelling need not be exact, and fields may stay empty.',
    nobody: 'Nobody resembles this',
    nobodyText: 'Check the spelling, or fill in more fields.',
    results: 'Results',
    shown: (count: number, total: number) => `The best ${formatNumber(count)} of ${formatNumber(total)}`,
    more: 'Show more',
    statuses: { sure: 'Sure', doubtful: 'Doubtful', none: 'Unlikely' },
    evidence: 'Evidence for and against',
  },
  {
    subtitle: 'Cherchez une personne dans un fichier de référence.',
    none: 'Rien où chercher pour l’instant',
    noneText:
      'Appariez d’abord deux fichiers. Ce que cet appariement apprend sert ensuite à chercher dans son fichier de référence.',
    where: 'Chercher dans',
    find: 'Chercher',
    prompt: 'Indiquez ce que vous savez',
    promptText: 'L’orthographe peut être approximative, et des champs peuvent rester vides.',
    nobody: 'Personne n’y ressemble',
    nobodyText: 'Vérifiez l’orthographe, ou remplissez d’autres champs.',
    results: 'Résultats',
    shown: (count, total) => `Les ${formatNumber(count)} meilleurs sur ${formatNumber(total)}`,
    more: 'En voir plus',
    statuses: { sure: 'Sûr', doubtful: 'Douteux', none: 'Improbable' },
    evidence: 'Indices pour et contre',
  },
)
