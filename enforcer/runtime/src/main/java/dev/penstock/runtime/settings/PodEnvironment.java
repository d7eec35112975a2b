package dev.penstock.runtime.settings;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * What injection gives a pod's enforcer: a folder of volumes, and the API server's address.
 *
 * @param apiHost a name or an address that the API server's certificate carries
 */
public record PodEnvironment(Path folder, String apiHost, int apiPort) {
  public static PodEnvironment of(Map<String, String> environment) {
    String host = environment.get("KUBERNETES_SERVICE_HOST");
    String port = environment.get("KUBERNETES_SERVICE_PORT");
    if (host == null || port == null || !port.matches("\\d{1,5}")) {
      throw new StartException(
          "this is not a pod: KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT do not name an"
              + " API server");
    }
    Path folder = Path.of(environment.getOrDefault("PENSTOCK_POD_DIR", "/var/run/penstock"));
    return new PodEnvironment(folder, host, Integer.parseInt(port));
  }

  public String namespace() {
    try {
      return Files.readString(folder.resolve("pod/namespace")).strip();
    } catch (IOException e) {
      throw notInjected(e);
    }
  }

  public Path operatorToken() {
    return folder.resolve("operator/token");
  }

  /** The pod's preStop hook makes this file, well before the enforcer gets SIGTERM. */
  public Path stoppingMark() {
    return folder.resolve("cache/stopping");
  }

  public Path apiToken() {
    return folder.resolve("api/token");
  }

  public Path apiCa() {
    return folder.resolve("api/ca.crt");
  }

  public Path mountedPolicies() {
    return folder.resolve("policies");
  }

  public Path lastGoodCopy() {
    return folder.resolve("cache/last-good.json");
  }

  public Path labelsFile() {
    return folder.resolve("pod/labels");
  }

  /** The downward API writes {@code key="value"}, and no label has a character to escape. */
  public Map<String, String> labels() throws IOException {
    Map<String, String> labels = new HashMap<>();
    for (String line : Files.readAllLines(labelsFile())) {
      int equals = line.indexOf('=');
      if (equals > 0) {
        labels.put(line.substring(0, equals), line.substring(equals + 1).replace("\"", ""));
      }
    }
    return labels;
  }

  public static StartException notInjected(IOException cause) {
    return new StartException(
        "cannot read "
            + cause.getMessage()
            + "; a pod gets this volume by the label penstock.dev/inject",
        cause);
  }
}
