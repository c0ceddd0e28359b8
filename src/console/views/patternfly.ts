// PatternFly's parts, each from its own file: its index would bring in the styles of every component that it has.
export { Alert } from '@patternfly/react-core/dist/esm/components/Alert/Alert.js';
export { Button } from '@patternfly/react-core/dist/esm/components/Button/Button.js';
export { Card } from '@patternfly/react-core/dist/esm/components/Card/Card.js';
export { CardBody } from '@patternfly/react-core/dist/esm/components/Card/CardBody.js';
export { EmptyState } from '@patternfly/react-core/dist/esm/components/EmptyState/EmptyState.js';
export { EmptyStateBody } from '@patternfly/react-core/dist/esm/components/EmptyState/EmptyStateBody.js';
export { FormSelect } from '@patternfly/react-core/dist/esm/components/FormSelect/FormSelect.js';
export { Label } from '@patternfly/react-core/dist/esm/components/Label/Label.js';
export { Progress } from '@patternfly/react-core/dist/esm/components/Progress/Progress.js';
export { Spinner } from '@patternfly/react-core/dist/esm/components/Spinner/Spinner.js';
export { TextInput } from '@patternfly/react-core/dist/esm/components/TextInput/TextInput.js';
export { CheckCircleIcon } from '@patternfly/react-icons/dist/esm/icons/check-circle-icon.js';
export { ExclamationCircleIcon } from '@patternfly/react-icons/dist/esm/icons/exclamation-circle-icon.js';
export { InProgressIcon } from '@patternfly/react-icons/dist/esm/icons/in-progress-icon.js';
export { OutlinedCircleIcon } from '@patternfly/react-icons/dist/esm/icons/outlined-circle-icon.js';
