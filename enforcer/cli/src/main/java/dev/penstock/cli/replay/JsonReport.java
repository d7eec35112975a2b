package dev.penstock.cli.replay;

import dev.penstock.cli.replay.ReplayPlan.NotJudged;
import dev.penstock.cli.replay.ReplayResult.Judged;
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
      Json.writeObjects(json, "notJudged", result.notJudged(), limit -> write(limit, json));
      List<Judged> refusing =
          result.judged().stream()
              .filter(limit -> limit.history().worstMinute().refused() > 0)
              .toList();
      Json.writeObjects(json, "worstMinutes", refusing, limit -> writeWorstMinute(limit, json));
      PolicyComparison comparison = result.comparison();
      if (comparison != null) {
        json.writeObjectPropertyStart("against");
        json.writeNumberProperty("refused", comparison.old.refused());
        writeChanged("newlyRefused", comparison.newlyRefused, json);
        writeChanged("letOff", comparison.newlyAdmitted, json);
        json.writeEndObject();
      }
      Json.writeTexts(json, "unreadable", result.traffic().errors());
      Json.writeTexts(json, "notes", result.notes());
      json.writeEndObject();
    }
    out.println();
  }

  private static void write(NotJudged limit, JsonGenerator json) {
    Json.writeLimitId(json, limit.id());
    json.writeStringProperty("reason", limit.reason());
  }

  private static void writeWorstMinute(Judged limit, JsonGenerator json) {
    LimitHistory.Minute worst = limit.history().worstMinute();
    Json.writeLimitId(json, limit.id());
    json.writeStringProperty("start", worst.start().toString());
    json.writeNumberProperty("refused", worst.refused());
  }

  private static void writeChanged(String name, RefusalsByKey changed, JsonGenerator json) {
    json.writeObjectPropertyStart(name);
    json.writeNumberProperty("requests", changed.total());
    Json.writeObjects(json, "keys", changed.worst(CALLERS_LISTED), caller -> write(caller, json));
    json.writeEndObject();
  }

  private static void write(RefusalsByKey.Caller caller, JsonGenerator json) {
    Json.writeLimitId(json, caller.limit());
    json.writeStringProperty("key", caller.key());
    json.writeNumberProperty("count", caller.count());
  }
}
