package dev.penstock.cli.replay;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.penstock.cli.replay.Comparison.Shift;
import dev.penstock.cli.replay.Docket.NotJudged;
import dev.penstock.cli.replay.Result.Judged;
import dev.penstock.policy.LimitId;
import dev.penstock.wire.ReportJson;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;

/** A result for programs: an enforcer's report, with what only a replay knows beside it. */
final class JsonReport {
  private static final int CALLERS_LISTED = 100;

  private JsonReport() {}

  static void write(Result result, PrintWriter out) throws IOException {
    try (JsonGenerator json = new JsonFactory().createGenerator(out)) {
      json.disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET).useDefaultPrettyPrinter();
      json.writeStartObject();
      json.writeNumberField("requests", result.traffic().requests());
      json.writeNumberField("skipped", result.traffic().skipped());
      json.writeNumberField("refused", result.refused());
      ReportJson.write(json, result.report());
      writeNotJudged(result.notJudged(), json);
      writeWorstMinutes(result.judged(), json);
      Comparison comparison = result.comparison();
      if (comparison != null) {
        json.writeObjectFieldStart("against");
        json.writeNumberField("refused", comparison.old.refused());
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

  private static void writeNotJudged(List<NotJudged> limits, JsonGenerator json)
      throws IOException {
    json.writeArrayFieldStart("notJudged");
    for (NotJudged limit : limits) {
      startObjectAbout(limit.id(), json);
      json.writeStringField("reason", limit.reason());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void writeWorstMinutes(List<Judged> limits, JsonGenerator json)
      throws IOException {
    json.writeArrayFieldStart("worstMinutes");
    for (Judged limit : limits) {
      History.Minute worst = limit.history().worstMinute();
      if (worst.refused() > 0) {
        startObjectAbout(limit.id(), json);
        json.writeStringField("start", worst.start().toString());
        json.writeNumberField("refused", worst.refused());
        json.writeEndObject();
      }
    }
    json.writeEndArray();
  }

  private static void writeShift(String name, Shift shift, JsonGenerator json) throws IOException {
    json.writeObjectFieldStart(name);
    json.writeNumberField("requests", shift.total());
    json.writeArrayFieldStart("keys");
    for (Shift.Caller caller : shift.worst(CALLERS_LISTED)) {
      startObjectAbout(caller.limit(), json);
      json.writeStringField("key", caller.key());
      json.writeNumberField("count", caller.count());
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
  }

  private static void startObjectAbout(LimitId id, JsonGenerator json) throws IOException {
    json.writeStartObject();
    json.writeStringField("policy", id.policy());
    json.writeStringField("limit", id.limit());
  }

  private static void writeStrings(String name, List<String> strings, JsonGenerator json)
      throws IOException {
    json.writeFieldName(name);
    json.writeArray(strings.toArray(String[]::new), 0, strings.size());
  }
}
