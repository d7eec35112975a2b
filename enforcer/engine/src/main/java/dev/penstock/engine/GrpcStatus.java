package dev.penstock.engine;

/** Translates between gRPC status codes and HTTP statuses. */
final class GrpcStatus {
  static final int CANCELLED_AS_HTTP = 499;

  /** By code, as {@code google.rpc.Code} maps them. */
  private static final int[] HTTP_STATUSES = {
    200,
    CANCELLED_AS_HTTP,
    500,
    400,
    504,
    404,
    409,
    403,
    429,
    400,
    409,
    400,
    501,
    500,
    503,
    500,
    401
  };

  private GrpcStatus() {}

  /** Negative if the field is no code. */
  static int parse(CharSequence field) {
    try {
      return Integer.parseInt(field, 0, field.length(), 10);
    } catch (NumberFormatException _) {
      return -1;
    }
  }

  /** Clients take a code that they do not know for UNKNOWN, which is a 500. */
  static int toHttp(int code) {
    return code >= 0 && code < HTTP_STATUSES.length ? HTTP_STATUSES[code] : 500;
  }

  /** The code for a refusal that has this HTTP status. */
  static int ofRefusal(int httpStatus) {
    return switch (httpStatus) {
      case 400 -> 3; // INVALID_ARGUMENT
      case 413, 429, 431 -> 8; // RESOURCE_EXHAUSTED
      case 422 -> 9; // FAILED_PRECONDITION
      case 502, 503, 504 -> 14; // UNAVAILABLE
      default -> 13; // INTERNAL
    };
  }
}
