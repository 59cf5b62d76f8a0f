import { defineMessages, plural } from '@/i18n'

export const t = defineMessages(
  {
    projects: 'Projects',
    subtitle: 'A project holds recipes and datasets, and has its own members.',
    newProject: 'New project',
    none: 'No projects yet',
    noneText: 'Projects appear here once you create one or are added to one.',
    contents: (recipes: number, datasets: number) => `${plural(recipes, 'recipe')} · ${plural(datasets, 'dataset')}`,
    deleteProjectText: 'Its recipes and dataset definitions will be gone for good. Uploaded files and results stay.',
    deleteFileText: 'The recipes and dataset definitions in this file will be gone for good.',
    newFile: 'New recipe file',
    empty: 'This project is empty',
    emptyText: 'Let the guided match write a recipe for you, or write one yourself.',
    flow: 'Flow',
    flowText: 'Which recipe feeds which dataset.',
    recipes: 'Recipes',
    files: 'Recipe files',
    lastRun: 'Last run',
    never: 'Never run',
    stepOnly: 'Used as a step',
    recipeNode: (name: string, reads: string[], writes: string[]) =>
      `Recipe ${name}. Reads: ${reads.join(', ')}. Writes: ${writes.join(', ')}.`,
  },
  {
    projects: 'Projets',
    subtitle: 'Un projet réunit des recettes et des jeux de données, et a ses propres membres.',
    newProject: 'Nouveau projet',
    none: 'Aucun projet',
    noneText: 'Les projets que vous créez, ou auxquels on vous ajoute, apparaissent ici.',
    contents: (recipes, datasets) =>
      `${plural(recipes, 'recette')} · ${plural(datasets, 'jeu de données', 'jeux de données')}`,
    deleteProjectText:
      'Ses recettes et ses définitions de jeux de données seront supprimées définitivement. Les fichiers déposés et les résultats restent.',
    deleteFileText:
      'Les recettes et les définitions de jeux de données de ce fichier seront supprimées définitivement.',
    newFile: 'Nouveau fichier de recettes',
    empty: 'Ce projet est vide',
    emptyText: 'Laissez l’appariement guidé écrire une recette, ou écrivez-la vous-même.',
    flow: 'Flux',
    flowText: 'Quelle recette alimente quel jeu de données.',
    recipes: 'Recettes',
    files: 'Fichiers de recettes',
    lastRun: 'Dernière exécution',
    never: 'Jamais exécutée',
    stepOnly: 'Sert d’étape',
    recipeNode: (name, reads, writes) => `Recette ${name}. Lit : ${reads.join(', ')}. Écrit : ${writes.join(', ')}.`,
  },
)
