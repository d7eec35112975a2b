package dev.penstock.wire;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.penstock.policy.Mode;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Sharing;
import dev.penstock.report.Report.Violation;
import java.io.IOException;

/** A {@link Report} as UTF-8 JSON: the same for the local API, replay and the operator. */
public final class ReportJson {
  private ReportJson() {}

  public static byte[] encode(Report report) {
    return Json.object(out -> write(out, report));
  }

  /** Throws {@link IllegalArgumentException} with the cause if this is no report. */
  public static Report decode(byte[] json) {
    return read(Json.parse(json));
  }

  /** Writes the report's fields into an object that the caller has opened. */
  public static void write(JsonGenerator out, Report report) throws IOException {
    out.writeArrayFieldStart("policies");
    for (PolicyReport policy : report.policies()) {
      out.writeStartObject();
      out.writeStringField("name", policy.name());
      out.writeNumberField("generation", policy.generation());
      if (policy.digest() != null) {
        out.writeStringField("digest", policy.digest());
      }
      out.writeStringField("error", policy.error());
      out.writeArrayFieldStart("limits");
      for (LimitReport limit : policy.limits()) {
        write(out, limit);
      }
      out.writeEndArray();
      out.writeEndObject();
    }
    out.writeEndArray();
  }

  private static void write(JsonGenerator out, LimitReport limit) throws IOException {
    out.writeStartObject();
    out.writeStringField("name", limit.name());
    out.writeStringField("mode", limit.mode().toString());
    out.writeStringField("revision", limit.revision());
    out.writeStringField("since", limit.since().toString());
    out.writeNumberField("matched", limit.matched());
    out.writeNumberField("delayed", limit.delayed());
    out.writeNumberField("refused", limit.refused());
    out.writeNumberField("wouldRefuse", limit.wouldRefuse());
    out.writeArrayFieldStart("violations");
    for (Violation violation : limit.violations()) {
      out.writeStartObject();
      out.writeStringField("key", violation.key());
      out.writeNumberField("count", violation.count());
      out.writeStringField("firstSeen", violation.firstSeen().toString());
      out.writeStringField("lastSeen", violation.lastSeen().toString());
      out.writeEndObject();
    }
    out.writeEndArray();
    if (limit.keysOverflowed()) {
      out.writeBooleanField("keysOverflowed", true);
    }
    if (limit.sharing() != null) {
      out.writeStringField("sharing", spelling(limit.sharing()));
    }
    if (!limit.unknownCosts().isEmpty()) {
      out.writeArrayFieldStart("unknownCosts");
      for (String name : limit.unknownCosts()) {
        out.writeString(name);
      }
      out.writeEndArray();
    }
    out.writeEndObject();
  }

  static Report read(Json report) {
    return new Report(report.objects("policies", ReportJson::policy));
  }

  private static PolicyReport policy(Json policy) {
    return new PolicyReport(
        policy.text("name"),
        policy.count("generation"),
        policy.has("error") ? policy.text("error") : null,
        policy.objects("limits", ReportJson::limit),
        policy.has("digest") ? policy.text("digest") : null);
  }

  private static LimitReport limit(Json limit) {
    return new LimitReport(
        limit.text("name"),
        limit.text("revision"),
        limit.time("since"),
        limit.choice("mode", Mode.values(), Mode::toString),
        limit.count("matched"),
        limit.count("delayed"),
        limit.count("refused"),
        limit.count("wouldRefuse"),
        limit.objects("violations", ReportJson::violation),
        limit.flag("keysOverflowed"),
        limit.has("sharing")
            ? limit.choice("sharing", Sharing.values(), ReportJson::spelling)
            : null,
        limit.list("unknownCosts", String.class));
  }

  private static Violation violation(Json violation) {
    return new Violation(
        violation.text("key"),
        violation.count("count"),
        violation.time("firstSeen"),
        violation.time("lastSeen"));
  }

  private static String spelling(Sharing sharing) {
    return sharing == Sharing.STORE ? "Store" : "EvenShares";
  }
}
