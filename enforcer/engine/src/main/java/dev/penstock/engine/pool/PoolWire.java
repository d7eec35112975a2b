package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import dev.penstock.wire.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/**
 * Calls and answers between a pod and the operator, as JSON.
 *
 * <p>A call can outlive its caller's timeout, in the socket of a frozen replica for one. If a stale
 * delete then ran after a newer put, it would lose an acknowledged hold. So a call carries the time
 * by which it must arrive. That time is on the operator's clock, which every reply tells.
 */
public final class PoolWire {
  public static final String PATH = "/v1/pools/calls";

  private static final int VERSION = 1;

  private PoolWire() {}

  public record CallMessage(PoolCall call, Instant arriveBy) {
    public byte[] encode() {
      return Json.object(
          out -> {
            out.writeNumberProperty("version", VERSION);
            out.writeStringProperty("arriveBy", arriveBy.toString());
            writeCall(out, call);
          });
    }

    /** Throws {@link IllegalArgumentException} with the field and the cause. */
    public static CallMessage decode(byte[] bytes) {
      Json json = Json.parse(bytes);
      json.requireVersion(VERSION);
      return new CallMessage(readCall(json), json.time("arriveBy"));
    }
  }

  /**
   * What the operator sends back.
   *
   * @param answer null if the call came too late, and was dropped
   */
  public record AnswerMessage(@Nullable PoolAnswer answer, Instant sentAt) {
    public byte[] encode() {
      return Json.object(
          out -> {
            out.writeNumberProperty("version", VERSION);
            out.writeStringProperty("sentAt", sentAt.toString());
            if (answer != null) {
              writeAnswer(out, answer);
            }
          });
    }

    /** Throws {@link IllegalArgumentException} with the field and the cause. */
    public static AnswerMessage decode(byte[] bytes) {
      Json json = Json.parse(bytes);
      json.requireVersion(VERSION);
      return new AnswerMessage(json.has("answer") ? readAnswer(json) : null, json.time("sentAt"));
    }
  }

  private static void writeCall(JsonGenerator out, PoolCall call) {
    Json.writeLimitId(out, call.pool());
    out.writeNumberProperty("waitMillis", call.maxWait().toMillis());
    switch (call) {
      case PoolCall.Put put -> {
        out.writeStringProperty("call", "put");
        out.writeStringProperty("id", put.id());
        out.writeNumberProperty("size", put.size());
        out.writeBooleanProperty("force", put.force());
        if (put.ttl() != null) {
          out.writeNumberProperty("ttlMillis", put.ttl().toMillis());
        }
      }
      case PoolCall.Delete delete -> {
        out.writeStringProperty("call", "delete");
        out.writeStringProperty("id", delete.id());
      }
      case PoolCall.Get _ -> out.writeStringProperty("call", "get");
    }
  }

  private static PoolCall readCall(Json json) {
    LimitId pool = json.limitId();
    Duration maxWait = Duration.ofMillis(json.count("waitMillis"));
    Duration ttl = json.has("ttlMillis") ? Duration.ofMillis(json.count("ttlMillis")) : null;
    return switch (json.text("call")) {
      case "put" ->
          new PoolCall.Put(
              pool, json.text("id"), json.count("size"), ttl, json.flag("force"), maxWait);
      case "delete" -> new PoolCall.Delete(pool, json.text("id"));
      case "get" -> new PoolCall.Get(pool, maxWait);
      default -> throw new IllegalArgumentException("call: is not a known value");
    };
  }

  private static void writeAnswer(JsonGenerator out, PoolAnswer answer) {
    switch (answer) {
      case PoolAnswer.Held held -> {
        out.writeStringProperty("answer", "held");
        out.writeBooleanProperty("created", held.created());
        writeRefusingPools(out, held.refusingPools());
      }
      case PoolAnswer.Usage usage -> {
        out.writeStringProperty("answer", "usage");
        out.writeBooleanProperty("paused", usage.paused());
        out.writeNumberProperty("items", usage.items());
        out.writeNumberProperty("size", usage.size());
      }
      case PoolAnswer.Refused refused -> {
        out.writeStringProperty("answer", "refused");
        out.writeStringProperty("cause", refused.cause().name());
        out.writeStringProperty("detail", refused.detail());
        writeRefusingPools(out, refused.refusingPools());
      }
      case PoolAnswer.Released _ -> out.writeStringProperty("answer", "released");
    }
  }

  private static PoolAnswer readAnswer(Json json) {
    List<LimitId> refusingPools = json.objects("objectors", Json::limitId);
    return switch (json.text("answer")) {
      case "held" -> new PoolAnswer.Held(json.flag("created"), refusingPools);
      case "released" -> new PoolAnswer.Released();
      case "usage" ->
          new PoolAnswer.Usage(json.flag("paused"), json.count("items"), json.count("size"));
      case "refused" ->
          new PoolAnswer.Refused(
              json.choice("cause", PoolAnswer.Cause.values(), Enum::name),
              json.text("detail"),
              refusingPools);
      default -> throw new IllegalArgumentException("answer: is not a known value");
    };
  }

  private static void writeRefusingPools(JsonGenerator out, List<LimitId> pools) {
    Json.writeObjects(out, "objectors", pools, pool -> Json.writeLimitId(out, pool));
  }
}
