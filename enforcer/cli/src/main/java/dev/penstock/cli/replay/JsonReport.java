package dev.penstock.cli.replay;

import dev.penstock.cli.replay.PolicyComparison.Shift;
import dev.penstock.cli.replay.ReplayPlan.NotJudged;
import dev.penstock.cli.replay.ReplayResult.Judged;
import dev.penstock.policy.LimitId;
import dev.penstock.wire.Json;
import dev.penstock.wire.ReportJson;
import java.io.PrintWriter;
import java.util.List;
import tools.jackson.core.JsonGenerator;

/** A result for programs: an enforcer's report, with what only a replay knows beside it. */
final class JsonReport {
  private static final int CALLERS_LISTED = 100;

  private JsonReport() {}

  static void write(ReplayResult result, PrintWriter out) {
    try (JsonGenerator json = Json.indented(out)) {
      json.writeStartObject();
      json.writeNumberProperty("requests", result.traffic().requests());
      json.writeNumberProperty("skipped", result.traffic().skipped());
      json.writeNumberProperty("refused", result.refused());
      ReportJson.write(json, result.report());
      writeNotJudged(result.notJudged(), json);
      writeWorstMinutes(result.judged(), json);
      PolicyComparison comparison = result.comparison();
      if (comparison != null) {
        json.writeObjectPropertyStart("against");
        json.writeNumberProperty("refused", comparison.old.refused());
        writeShift("newlyRefused", comparison.newlyRefused, json);
        writeShift("letOff", comparison.letOff, json);
        json.writeEndObject();
      }
      writeStrings("unreadable", result.traffic().faults(), json);
      writeStrings("notes", result.notes(), json);
      json.writeEndObject();
    }
    out.println();
  }

  private static void writeNotJudged(List<NotJudged> limits, JsonGenerator json) {
    json.writeArrayPropertyStart("notJudged");
    for (NotJudged limit : limits) {
      startObjectAbout(limit.id(), json);
      json.writeStringProperty("reason", limit.reason());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void writeWorstMinutes(List<Judged> limits, JsonGenerator json) {
    json.writeArrayPropertyStart("worstMinutes");
    for (Judged limit : limits) {
      LimitHistory.Minute worst = limit.history().worstMinute();
      if (worst.refused() > 0) {
        startObjectAbout(limit.id(), json);
        json.writeStringProperty("start", worst.start().toString());
        json.writeNumberProperty("refused", worst.refused());
        json.writeEndObject();
      }
    }
    json.writeEndArray();
  }

  private static void writeShift(String name, Shift shift, JsonGenerator json) {
    json.writeObjectPropertyStart(name);
    json.writeNumberProperty("requests", shift.total());
    json.writeArrayPropertyStart("keys");
    for (Shift.Caller caller : shift.worst(CALLERS_LISTED)) {
      startObjectAbout(caller.limit(), json);
      json.writeStringProperty("key", caller.key());
      json.writeNumberProperty("count", caller.count());
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
  }

  private static void startObjectAbout(LimitId id, JsonGenerator json) {
    json.writeStartObject();
    json.writeStringProperty("policy", id.policy());
    json.writeStringProperty("limit", id.limit());
  }

  private static void writeStrings(String name, List<String> strings, JsonGenerator json) {
    json.writeName(name);
    json.writeArray(strings.toArray(String[]::new), 0, strings.size());
  }
}
