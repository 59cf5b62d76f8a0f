import './styles/base.css'

import { createApp } from 'vue'

import { ApiError } from './api/client'
import { router } from './router'
import AppShell from './shell/AppShell.vue'
import { applyPreferences } from './shell/preferences'
import { toastError } from './ui/toasts'

applyPreferences()

const app = createApp(AppShell).use(router)
// No failure of an event handler passes in silence.
app.config.errorHandler = (error) => {
  toastError(error)
  if (!(error instanceof ApiError)) console.error(error)
}
app.mount('#app')
