<script setup lang="ts">
// Signs in over the page, so that unsaved work on it survives the end of a session.
import { useTemplateRef } from 'vue'

import { signedOut } from '@/api/client'
import AppDialog from '@/ui/AppDialog.vue'

import { t } from './messages'
import SignInFields from './SignInFields.vue'

const fields = useTemplateRef('fields')
</script>

<template>
  <AppDialog :title="t.expired" @close="signedOut = false" @submit="fields?.submit()">
    <p class="muted">{{ t.expiredText }}</p>
    <SignInFields ref="fields" />
  </AppDialog>
</template>
