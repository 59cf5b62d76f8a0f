import { defineMessages } from '@/i18n'

export const t = defineMessages(
  {
    subtitle: 'Everything in the workbench can be done by a script.',
    document: 'OpenAPI document',
    routes: 'Routes',
    parameters: 'Parameters',
    request: 'Request',
    response: 'Response',
  },
  {
    subtitle: 'Tout ce que fait l’interface peut être fait par un script.',
    document: 'Document OpenAPI',
    routes: 'Routes',
    parameters: 'Paramètres',
    request: 'Requête',
    response: 'Réponse',
  },
)
