package dev.penstock.operator.admission;

import com.google.errorprone.annotations.FormatMethod;

/** An object that must not be admitted. The message tells its author what to change. */
final class AdmissionDenied extends RuntimeException {
  private static final long serialVersionUID = 1L;

  @FormatMethod
  AdmissionDenied(String format, Object... values) {
    super(String.format(format, values), null, false, false);
  }
}
