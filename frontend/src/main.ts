import './styles/base.css'

import { createApp } from 'vue'
import { RouterView } from 'vue-router'

import { ApiError } from './api/client'
import { router } from './router'
import { applyPreferences } from './shell/preferences'
import { toastError } from './ui/toasts'

applyPreferences()

const app = createApp(RouterView).use(router)
// No failure of an event handler passes in silence.
app.config.errorHandler = (error) => {
  toastError(error)
  if (!(error instanceof ApiError)) console.error(error)
}
// A page's code is fetched when it is first opened, which fails without a connection.
router.onError(() => toastError(new ApiError(0)))
app.mount('#app')
