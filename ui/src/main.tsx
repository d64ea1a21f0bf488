import "./styles/tokens.css";
import "./styles/base.css";
import { render } from "preact";
import { Frame } from "./frame/frame";
import { connect } from "./state/connection";

connect();
render(<Frame />, document.body);
