<script setup lang="ts">
// Signs in over the page, so that unsaved work on it survives the end of a session.
import { useTemplateRef } from 'vue'

import AppDialog from '@/ui/AppDialog.vue'

import { t } from './messages'
import ProviderLinks from './ProviderLinks.vue'
import SignInFields from './SignInFields.vue'

defineEmits<{ close: [] }>()
const fields = useTemplateRef('fields')
</script>

<template>
  <AppDialog :title="t.expired" @close="$emit('close')" @submit="fields?.submit()">
    <p class="muted">{{ t.expiredText }}</p>
    <ProviderLinks />
    <SignInFields ref="fields" />
  </AppDialog>
</template>
