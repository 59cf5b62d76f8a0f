import { ref, watchEffect } from 'vue'

import { locale } from '@/i18n'

export const theme = ref(localStorage.getItem('theme') ?? 'system')

/** Starts from the browser's language and the system's theme, then remembers the user's choices. */
export function applyPreferences(): void {
  locale.value = (localStorage.getItem('locale') ?? navigator.language).startsWith('fr') ? 'fr' : 'en'
  watchEffect(() => {
    document.documentElement.lang = locale.value
    document.documentElement.dataset.theme = theme.value
    localStorage.setItem('locale', locale.value)
    localStorage.setItem('theme', theme.value)
  })
}
