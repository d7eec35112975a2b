package dev.penstock.operator.admission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * One throttled port.
 *
 * @param port where the application listens
 * @param listen where the sidecar listens in its stead
 * @param declarations the containers' own entries for that port, if there are any
 */
record Route(int port, int listen, List<ObjectNode> declarations) {}
