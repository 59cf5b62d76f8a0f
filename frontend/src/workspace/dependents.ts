import { common } from '@/i18n/common'

import { type Dataset, overview, type Recipe } from './overview'

/** The recipes that read those datasets, or read what such a recipe writes. */
function downstream(datasets: string[]): Set<Recipe> {
  const reached = new Set(datasets)
  const recipes = new Set<Recipe>()
  for (const dataset of reached) {
    for (const recipe of overview.value.recipes.filter(({ reads }) => reads.includes(dataset))) {
      recipes.add(recipe)
      recipe.writes.forEach((written) => reached.add(written))
    }
  }
  return recipes
}

/** Names the matches and recipes that lose something with those datasets' rows or declarations. Empty if none does. */
export function whatBreaks(datasets: Dataset[]): string {
  const names = datasets.map(({ name }) => name)
  const writers = overview.value.recipes.filter(({ writes }) => writes.some((name) => names.includes(name)))
  const affected = [...new Set([...writers, ...downstream(names)])]
  const matches = affected.filter(({ is_match }) => is_match).map(({ name }) => name)
  const others = affected.filter(({ is_match }) => !is_match).map(({ name }) => name)
  return [matches.length && common.matchesAffected(matches), others.length && common.recipesAffected(others)]
    .filter(Boolean)
    .join(' ')
}
