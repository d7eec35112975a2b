package dev.penstock.wire;

import dev.penstock.policy.Mode;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Sharing;
import dev.penstock.report.Report.SigningKeysProblem;
import dev.penstock.report.Report.Violation;
import tools.jackson.core.JsonGenerator;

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
  public static void write(JsonGenerator out, Report report) {
    Json.writeObjects(out, "policies", report.policies(), policy -> write(out, policy));
  }

  private static void write(JsonGenerator out, PolicyReport policy) {
    out.writeStringProperty("name", policy.name());
    out.writeNumberProperty("generation", policy.generation());
    if (policy.digest() != null) {
      out.writeStringProperty("digest", policy.digest());
    }
    out.writeStringProperty("error", policy.error());
    if (policy.signingKeys() instanceof SigningKeysProblem(boolean unavailable, String cause)) {
      out.writeObjectPropertyStart("signingKeys");
      out.writeBooleanProperty("unavailable", unavailable);
      out.writeStringProperty("cause", cause);
      out.writeEndObject();
    }
    Json.writeObjects(out, "limits", policy.limits(), limit -> write(out, limit));
  }

  private static void write(JsonGenerator out, LimitReport limit) {
    out.writeStringProperty("name", limit.name());
    out.writeStringProperty("mode", limit.mode().toString());
    out.writeStringProperty("revision", limit.revision());
    out.writeStringProperty("since", limit.since().toString());
    out.writeNumberProperty("matched", limit.matched());
    out.writeNumberProperty("delayed", limit.delayed());
    out.writeNumberProperty("refused", limit.refused());
    out.writeNumberProperty("wouldRefuse", limit.wouldRefuse());
    Json.writeObjects(out, "violations", limit.violations(), violation -> write(out, violation));
    if (limit.keysOverflowed()) {
      out.writeBooleanProperty("keysOverflowed", true);
    }
    if (limit.sharing() != null) {
      out.writeStringProperty("sharing", spelling(limit.sharing()));
    }
    if (!limit.unknownCosts().isEmpty()) {
      Json.writeTexts(out, "unknownCosts", limit.unknownCosts());
    }
  }

  private static void write(JsonGenerator out, Violation violation) {
    out.writeStringProperty("key", violation.key());
    out.writeNumberProperty("count", violation.count());
    out.writeStringProperty("firstSeen", violation.firstSeen().toString());
    out.writeStringProperty("lastSeen", violation.lastSeen().toString());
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
        policy.has("digest") ? policy.text("digest") : null,
        policy.has("signingKeys") ? signingKeys(policy.child("signingKeys")) : null);
  }

  private static SigningKeysProblem signingKeys(Json problem) {
    return new SigningKeysProblem(problem.flag("unavailable"), problem.text("cause"));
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
        limit.texts("unknownCosts"));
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
