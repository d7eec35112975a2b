package dev.penstock.operator.admission;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * One throttled port.
 *
 * @param port where the application listens
 * @param listen where the sidecar listens instead
 * @param declarations the containers' own entries for that port, if there are any
 */
record ThrottledPort(int port, int listen, List<ObjectNode> declarations) {}
