package dev.penstock.cli.replay;

import java.util.Arrays;
import java.util.Locale;

/** Builds markup. Templates are the code's own; every value that fills one is escaped. */
final class HtmlBuilder {
  private final StringBuilder out = new StringBuilder();

  /** Appends a template whose {@code %s} stand in text or in double-quoted attributes. */
  @SuppressWarnings("AnnotateFormatMethod")
  HtmlBuilder add(String template, Object... values) {
    out.append(
        String.format(
            Locale.ROOT, template, Arrays.stream(values).map(HtmlBuilder::escape).toArray()));
    out.append('\n');
    return this;
  }

  private static String escape(Object value) {
    String text =
        value instanceof Double number
            ? String.format(Locale.ROOT, "%.1f", number)
            : value.toString();
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }

  @Override
  public String toString() {
    return out.toString();
  }
}
