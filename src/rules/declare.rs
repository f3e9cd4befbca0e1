//! The forms that declare the semantics: functions, parameters, operations, facts and promises.

use eggsel_verify::{Body, Error, Function, Signature, Size, Span, Syntax};

use super::{
    Fact, FactId, FunctionId, Hint, MAX_ARITY, MAX_FACTS, OpId, Operation, Origin, Role, RuleSet, Width,
};
use crate::target::Encoding;

/// The name of the function that holds a promise. No rule can spell it.
pub fn promise_name(flag: &str, operation: &str) -> String {
    format!("{flag}:{operation}")
}

fn signature(widths: &[&str], span: Span) -> Result<Signature, Error> {
    let mut signature = Signature::default();
    widths.iter().try_for_each(|width| signature.push(width)).map_err(|why| span.error(why))?;
    Ok(signature)
}

fn arguments<'a, const N: usize>(form: &'a Syntax, usage: &str) -> Result<&'a [Syntax; N], Error> {
    form.call(usage)?.1.try_into().map_err(|_| form.span.error(format!("expected {usage}")))
}

impl RuleSet {
    fn add(
        &mut self,
        name: String,
        signature: Signature,
        body: Body,
        span: Span,
    ) -> Result<FunctionId, Error> {
        self.library.add(Function { name, signature, body }).map_err(|why| span.error(why))
    }

    pub(super) fn declare_hints(&mut self) {
        for hint in Hint::ALL {
            let signature =
                Signature { variables: vec!["w".into()], sizes: vec![Size::Variable(0), Size::Fixed(1)] };
            let added = self.add(hint.name().into(), signature, Body::Query, Span::default());
            self.roles.insert(added.expect("no primitive has a hint's name"), Role::Hint(hint));
        }
    }

    pub(super) fn declare_function(&mut self, form: &Syntax) -> Result<FunctionId, Error> {
        let Function { name, signature, body } = Function::parse(form)?;
        let head = form.call("a definition")?.1[0].span;
        if name.contains(':') {
            return Err(head.error("a function's name cannot hold `:`"));
        }
        self.add(name, signature, body, head)
    }

    pub(super) fn declare_parameter(&mut self, form: &Syntax) -> Result<(), Error> {
        let [name, width] = arguments(form, "(parameter NAME WIDTH)")?;
        let signature = signature(&[width.atom("a width")?], width.span)?;
        if !matches!(signature.sizes[0], Size::Fixed(..=64)) {
            return Err(width.span.error("expected a number of bits up to 64"));
        }
        let text = name.atom("a name")?;
        self.add(text.into(), signature, Body::Parameter(self.parameters.len() as u32), name.span)?;
        self.parameters.push(text.into());
        Ok(())
    }

    /// Returns the function that says when the fact holds.
    pub(super) fn declare_fact(&mut self, origin: &Origin) -> Result<FunctionId, Error> {
        let [name, width, holds] = arguments(&origin.form, "(fact NAME WIDTH HOLDS)")?;
        let (span, name, size) = (name.span, name.atom("a name")?, width.atom("a width")?);
        if self.facts.len() == MAX_FACTS {
            return Err(span.error(format!("there may be at most {MAX_FACTS} facts")));
        }
        let query = self.add(name.into(), signature(&["w", size], width.span)?, Body::Query, span)?;
        let body = Body::Defined { arguments: vec!["f".into(), "x".into()], value: holds.clone() };
        let holds =
            self.add(format!("{name}:holds"), signature(&[size, "w", "1"], width.span)?, body, span)?;
        self.roles.insert(query, Role::Fact(FactId(self.facts.len() as u8)));
        self.facts.push(Fact { name: name.into(), holds, origin: origin.clone() });
        Ok(holds)
    }

    pub(super) fn declare_operations(&mut self, origin: &Origin) -> Result<(), Error> {
        let (names, widths) = match origin.form.call("(operation NAME...)")?.1 {
            [names @ .., key, widths] if key.as_atom() == Some(":commutes") => {
                (names, widths.list("(WIDTH...)")?)
            }
            names => (names, &[][..]),
        };
        let width = |width: &Syntax| {
            let number = width.atom("a width")?.parse().ok().filter(|number| (1..=64).contains(number));
            number.ok_or_else(|| width.span.error("expected a number of bits up to 64"))
        };
        let commutes_at = widths.iter().map(width).collect::<Result<Vec<Width>, _>>()?;
        for name in names {
            let function = self.named(name)?;
            let sizes = &self.library[function].signature.sizes;
            let commutes = !commutes_at.is_empty();
            if !(1..=MAX_ARITY).contains(&(sizes.len() - 1)) {
                return Err(name.span.error(format!("an operation has 1 to {MAX_ARITY} operands")));
            } else if commutes && (sizes.len() < 3 || sizes[0] != sizes[1]) {
                return Err(name.span.error("to commute, it needs two operands of one width"));
            } else if self
                .roles
                .try_insert(function, Role::Operation(OpId(self.operations.len() as u16)))
                .is_err()
            {
                return Err(name.span.error(format!("`{name}` is already an operation, a fact or a hint")));
            }
            let (name, commutes_at, origin) = (name.to_string(), commutes_at.clone(), origin.clone());
            self.operations.push(Operation { name, commutes, commutes_at, function, origin });
        }
        Ok(())
    }

    /// The condition sees the operands and `result`, which tells it the width of a conversion.
    pub(super) fn declare_promise(&mut self, form: &Syntax) -> Result<FunctionId, Error> {
        let [flag, call, condition] = arguments(form, "(promise FLAG (OP ARG...) CONDITION)")?;
        let (name, operands) = call.call("(OP ARG...)")?;
        let op = self.op(name).ok_or_else(|| call.span.error(format!("`{name}` is not an operation")))?;
        let mut signature = self.library[self.operations[usize::from(op.0)].function].signature.clone();
        if operands.len() != signature.arity() {
            return Err(call
                .span
                .error(format!("the number of operands of `{name}` is {}", signature.arity())));
        }
        signature.sizes.push(Size::Fixed(1));
        let names = operands.iter().map(|operand| operand.atom("a name")).chain([Ok("result")]);
        let arguments = names.map(|name| name.map(String::from)).collect::<Result<_, _>>()?;
        let body = Body::Defined { arguments, value: condition.clone() };
        self.add(promise_name(flag.atom("a flag")?, name), signature, body, call.span)
    }

    pub(super) fn read_encoding(&self, form: &Syntax) -> Result<Encoding, Error> {
        let lookup = |name: &str| {
            let function = self.function(name)?;
            self.signature(function).map(|(arguments, result)| (function, arguments, result))
        };
        Encoding::parse(&form.to_sexp(), &lookup).map_err(|why| form.span.error(why))
    }

    pub(super) fn named(&self, name: &Syntax) -> Result<FunctionId, Error> {
        self.function(name.atom("a function")?)
            .ok_or_else(|| name.span.error(format!("there is no function `{name}`")))
    }
}
