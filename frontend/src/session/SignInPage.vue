<script setup lang="ts">
import { computed, onMounted, useTemplateRef, watch } from 'vue'
import { useRoute, useRouter } from 'vue-router'

import LanguageChoice from '@/shell/LanguageChoice.vue'
import AppNotice from '@/ui/AppNotice.vue'

import { t } from './messages'
import ProviderLinks from './ProviderLinks.vue'
import SignInFields from './SignInFields.vue'

const route = useRoute()
const router = useRouter()
const fields = useTemplateRef('fields')

/** A sign-in link carries its token after `#`, which browsers never send. It leaves the address bar at once. */
async function followLink(): Promise<void> {
  const token = new URLSearchParams(route.hash.slice(1)).get('token')
  if (!token) return
  await router.replace({ query: route.query })
  await fields.value?.submit(token)
}

onMounted(followLink)
watch(() => route.hash, followLink)

const next = computed(() => {
  const { next } = route.query
  return typeof next === 'string' && /^\/\w/.test(next) ? next : '/'
})
</script>

<template>
  <main class="stack">
    <form class="card stack" @submit.prevent="fields?.submit()">
      <img src="/favicon.svg" alt="" width="40" height="40" />
      <h1>{{ t.welcome }}</h1>
      <AppNotice v-if="'refused' in route.query" tone="bad">{{ t.providerRefused }}</AppNotice>
      <ProviderLinks :next />
      <SignInFields ref="fields" @done="router.replace(next)" />
      <p class="muted small">{{ t.firstTime }}</p>
    </form>
    <LanguageChoice />
  </main>
</template>

<style scoped>
main {
  align-items: center;
  justify-content: center;
  min-height: 100dvh;
  padding: var(--space-4);
}

form {
  width: min(400px, 100%);
  padding: var(--space-6);
}
</style>
