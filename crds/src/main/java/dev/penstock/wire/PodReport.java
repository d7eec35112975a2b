package dev.penstock.wire;

import dev.penstock.report.Report;

/**
 * What a pod tells the operator. {@link ReportOutbox} makes these.
 *
 * @param instance new each time that an enforcer starts
 * @param sequence grows with each new report of an instance
 * @param repeated an earlier copy got no clear answer, so some leader may have counted it
 * @param delta the policies in force, with only those counts that no earlier report carried
 */
public record PodReport(String instance, long sequence, boolean repeated, Report delta) {
  /** POST here, with the pod's token for {@link #AUDIENCE} as the bearer. */
  public static final String PATH = "/v1/reports";

  public static final String AUDIENCE = "penstock";
  public static final int MAX_BYTES = 2 << 20;

  private static final int VERSION = 1;
  private static final int MAX_INSTANCE_LENGTH = 64;

  public byte[] encode() {
    return Json.object(
        out -> {
          out.writeNumberProperty("version", VERSION);
          out.writeStringProperty("instance", instance);
          out.writeNumberProperty("sequence", sequence);
          out.writeBooleanProperty("repeated", repeated);
          ReportJson.write(out, delta);
        });
  }

  /** Throws {@link IllegalArgumentException} with the cause if this is no report. */
  public static PodReport decode(byte[] bytes) {
    if (bytes.length > MAX_BYTES) {
      throw new IllegalArgumentException("a report has at most " + MAX_BYTES + " bytes");
    }
    Json json = Json.parse(bytes);
    json.requireVersion(VERSION);
    String instance = json.text("instance");
    if (instance.length() > MAX_INSTANCE_LENGTH) {
      throw new IllegalArgumentException("instance: is too long");
    }
    return new PodReport(
        instance, json.count("sequence"), json.flag("repeated"), ReportJson.read(json));
  }
}
