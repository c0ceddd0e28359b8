import { SlipwayError } from '../system/errors.ts';

interface Status {
  message?: string;
  details?: { causes?: { message?: string }[] };
}

/** A request that the API server refused, or (with status 0) never answered. */
export class ApiError extends SlipwayError {
  readonly status: number;

  constructor(status: number, message: string, details: { cause?: unknown } = {}) {
    super(status === 0 ? 'ApiUnreachable' : 'ApiRefused', message, details);
    this.status = status;
  }

  static fromResponse(status: number, body: string, request: string): ApiError {
    try {
      const { message = body, details } = JSON.parse(body) as Status;
      const causes = (details?.causes ?? []).flatMap((cause) => cause.message ?? []);
      return new ApiError(status, [message, ...causes.filter((cause) => !message.includes(cause))].join(' '));
    } catch {
      // Health endpoints and proxies answer in plain text.
      return new ApiError(status, `${request}: ${status} ${body.trim().slice(0, 4000)}`);
    }
  }
}

export function isStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Gives undefined where the request fails with one of the expected statuses. */
export async function unlessStatus<T>(expected: number | number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isStatus(error, ...[expected].flat())) return undefined;
    throw error;
  }
}
